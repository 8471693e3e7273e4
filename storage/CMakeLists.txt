add_library(dibs_storage STATIC
  archive.c books.c catalog_file.c census.c db.c deadlines.c desk.c document.c file.c filter.c
  gates.c identity.c journal.c map_file.c port.c shard.c sort.c standing.c steward.c
  steward_namespaces.c steward_ranges.c store.c stream.c summary.c sweep.c table.c)
target_include_directories(dibs_storage SYSTEM PRIVATE ${rocksdb_INCLUDE_DIRS})
target_link_libraries(dibs_storage
  PUBLIC dibs_core PkgConfig::jansson Threads::Threads PRIVATE ${rocksdb_LINK_LIBRARIES})
dibs_strict(dibs_storage)
