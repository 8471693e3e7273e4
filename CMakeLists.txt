cmake_minimum_required(VERSION 3.25)
project(dibs VERSION 0.1.0 LANGUAGES C)

option(DIBS_SANITIZE "Build with ASan and UBSan, on plain malloc" OFF)
option(DIBS_WERROR "Treat warnings in the source as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# No NDEBUG: assertions state what the promises rest on, and stay on in releases.
set(CMAKE_C_FLAGS_RELEASE "-O3 -g")
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE DIBS_VERSION="${PROJECT_VERSION}")
add_link_options(LINKER:--as-needed)
if(DIBS_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# The daemon's hot path crosses many small modules.
function(dibs_optimise_across_files target)
  if(NOT DIBS_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE -flto -ffat-lto-objects)
    target_link_options(${target} PRIVATE -flto=auto)
  endif()
endfunction()

# Turns on the strict warnings for a target of the product.
function(dibs_strict target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes>
    $<$<BOOL:${DIBS_WERROR}>:-Werror>)
endfunction()

find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-i18n icu-uc)
pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(rocksdb REQUIRED rocksdb)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(uring REQUIRED IMPORTED_TARGET liburing>=2.3)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

include(CTest)
include(GNUInstallDirs)
foreach(folder core storage net net/client net/http tools/dibsd tools/dibs bench packaging systemd)
  add_subdirectory(${folder})
endforeach()
foreach(target dibs_core dibs_storage dibs_net dibsd)
  dibs_optimise_across_files(${target})
endforeach()
if(BUILD_TESTING)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
