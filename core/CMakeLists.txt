add_library(dibs_core STATIC clock.c command.c ids.c status.c text.c)
target_link_libraries(dibs_core PUBLIC PkgConfig::icu PkgConfig::xxhash)
dibs_strict(dibs_core)
