add_executable(dibsd
  budget.c config.c flags.c log.c main.c options.c pulse.c rescue.c serve.c service.c)
# First, so that its malloc and new are everybody's. ASan cannot see into its blocks.
if(NOT DIBS_SANITIZE)
  find_library(mimalloc_library mimalloc REQUIRED)
  target_link_libraries(dibsd PRIVATE -Wl,--no-as-needed ${mimalloc_library} -Wl,--as-needed)
endif()
target_link_libraries(dibsd PRIVATE dibs_http dibs_storage PkgConfig::inih PkgConfig::systemd)
dibs_strict(dibsd)
install(TARGETS dibsd)
