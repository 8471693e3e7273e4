pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

set(page_source "#include \"net/http/page.h\"\n")
foreach(file icon.svg index.html script.js style.css)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
  file(READ page/${file} bytes HEX)
  string(REGEX REPLACE ".." "0x\\0," bytes "${bytes}")
  string(MAKE_C_IDENTIFIER page_${file} name)
  string(APPEND page_source "const unsigned char ${name}[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT page.c CONTENT "${page_source}")

add_library(dibs_http STATIC
  history.c http.c inquiry.c metrics.c readings.c routes.c view.c visitor.c
  ${CMAKE_CURRENT_BINARY_DIR}/page.c)
target_link_libraries(dibs_http PUBLIC dibs_net PkgConfig::microhttpd)
dibs_strict(dibs_http)
