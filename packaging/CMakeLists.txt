include(CMakePackageConfigHelpers)

install(CODE "
  set(version \"${PROJECT_VERSION}\")
  set(bindir \"${CMAKE_INSTALL_BINDIR}\")
  set(libdir \"${CMAKE_INSTALL_LIBDIR}\")
  set(includedir \"${CMAKE_INSTALL_INCLUDEDIR}\")
  set(sysconfdir \"${CMAKE_INSTALL_SYSCONFDIR}\")")
install(SCRIPT templates.cmake)

function(dibs_install_template from to)
  install(CODE "install_template(\"${CMAKE_CURRENT_SOURCE_DIR}/${from}\" \"${to}\" ${ARGN})")
endfunction()

install(CODE "install_config(\"${CMAKE_CURRENT_SOURCE_DIR}/dibsd.conf.in\")")
dibs_install_template(dibsd-setup.in ${CMAKE_INSTALL_SBINDIR}/dibsd-setup PROGRAM)
install(FILES ../monitoring/alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/dibs)
install(DIRECTORY ../docs/ TYPE DOC)
install(FILES ../monitoring/alerts.yml DESTINATION share/dibs)

# For programs that use libdibs.
dibs_install_template(dibs.pc.in ${CMAKE_INSTALL_LIBDIR}/pkgconfig/dibs.pc)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/dibs)
write_basic_package_version_file(dibs-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT dibs NAMESPACE dibs:: FILE dibs-targets.cmake DESTINATION ${cmake_folder})
install(FILES dibs-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/dibs-config-version.cmake
  DESTINATION ${cmake_folder})

# Man pages and completion come from each program's --help.
function(dibs_document program section summary)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${program}.${section})
  add_custom_command(OUTPUT ${page}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man/write.sh $<TARGET_FILE:${program}> ${page} ${summary}
    DEPENDS ${program} man/write.sh man/help.awk man/${program}.roff
    VERBATIM)
  add_custom_target(${program}_man ALL DEPENDS ${page})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  install(FILES completion/dibs.bash RENAME ${program}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endfunction()

dibs_document(dibs 1 "claim names, get IDs and look after a dibs daemon")
dibs_document(dibs-bench 1 "load a dibs daemon, and check every answer")
dibs_document(dibsd 8 "decide who gets a unique name, and hand out Snowflake IDs")
