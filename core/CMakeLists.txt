add_library(dibs_core STATIC
  access/pass.c access/rights.c access/tokens.c address.c claims/clients.c claims/deal.c
  claims/group.c claims/holds.c claims/ledger.c claims/limiter.c claims/record.c claims/rules.c
  claims/saga.c clock.c command.c courier.c duration.c hash.c ids.c key.c memory.c names/catalog.c
  names/confusables.c names/domain.c names/draft.c names/fold.c names/policy.c names/presets.c
  names/punycode.c names/settings.c names/skeleton.c ranges/arrival.c ranges/departure.c
  ranges/director.c ranges/handover.c ranges/jobs.c ranges/map.c ranges/meter.c ranges/overview.c
  ranges/overview_load.c ranges/plan.c ranges/survey.c ranges/territory.c status.c text.c)
target_link_libraries(dibs_core
  PUBLIC m OpenSSL::Crypto PkgConfig::icu PkgConfig::jansson PkgConfig::xxhash Threads::Threads)
dibs_strict(dibs_core)
