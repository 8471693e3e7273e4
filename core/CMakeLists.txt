add_library(dibs_core STATIC
  address.c clock.c command.c duration.c fold.c hash.c ids.c key.c map.c memory.c record.c rules.c status.c text.c)
target_sources(dibs_core PRIVATE
  catalog.c confusables.c domain.c draft.c policy.c presets.c punycode.c settings.c skeleton.c)
target_link_libraries(dibs_core PUBLIC PkgConfig::icu PkgConfig::jansson PkgConfig::xxhash)
dibs_strict(dibs_core)
