add_library(dibs_core STATIC
  address.c arrival.c catalog.c clients.c clock.c command.c confusables.c courier.c deal.c
  departure.c director.c domain.c draft.c duration.c fold.c group.c handover.c hash.c holds.c
  ids.c jobs.c key.c ledger.c limiter.c map.c memory.c meter.c overview.c overview_load.c plan.c
  policy.c presets.c punycode.c record.c rules.c saga.c settings.c skeleton.c status.c survey.c
  territory.c text.c)
target_link_libraries(dibs_core PUBLIC m PkgConfig::icu PkgConfig::jansson PkgConfig::xxhash)
dibs_strict(dibs_core)
