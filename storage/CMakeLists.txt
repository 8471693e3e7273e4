add_library(dibs_storage STATIC
  books/archive.c books/books.c books/db.c books/deadlines.c books/filter.c books/journal.c
  books/sort.c books/standing.c books/summary.c books/sweep.c books/table.c catalog_file.c
  document.c file.c identity.c map_file.c shard/census.c shard/desk.c shard/gates.c shard/port.c
  shard/shard.c shard/stream.c steward.c steward_namespaces.c steward_ranges.c steward_tokens.c
  store.c token_file.c)
target_sources(dibs_storage PRIVATE
  backup/check.c backup/content.c backup/keeper.c backup/listing.c backup/manifest.c
  backup/restore.c backup/rewrite.c backup/shelf.c backup/stage.c backup/throttle.c export.c
  shard/upkeep.c steward_export.c)
target_include_directories(dibs_storage SYSTEM PRIVATE ${rocksdb_INCLUDE_DIRS})
target_link_libraries(dibs_storage
  PUBLIC dibs_core PkgConfig::jansson Threads::Threads PRIVATE ${rocksdb_LINK_LIBRARIES})
dibs_strict(dibs_storage)
