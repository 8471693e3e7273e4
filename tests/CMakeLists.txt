pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

add_subdirectory(unit)
add_subdirectory(sim)
add_subdirectory(client)
add_subdirectory(e2e)
