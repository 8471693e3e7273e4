# For find_package(dibs). The shared library is dibs::dibs, and the static one dibs::static.
include(${CMAKE_CURRENT_LIST_DIR}/dibs-targets.cmake)
