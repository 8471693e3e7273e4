add_executable(dibs
  answer.c ask.c claim_file.c decode.c export.c feed.c help.c invocation.c lines.c main.c options.c
  output.c question.c report.c settings.c table.c terminal.c verbs.c
  import/cells.c import/columns.c import/entry.c import/findings.c import/header.c import/import.c
  import/objects.c import/reader.c import/spool.c
  steward/audit.c steward/closure.c steward/follow.c steward/jobs.c steward/map.c
  steward/quarantine.c steward/tokens.c steward/top.c)
find_library(csv_library csv REQUIRED)
target_link_libraries(dibs PRIVATE dibs_client dibs_core PkgConfig::jansson ${csv_library})
dibs_strict(dibs)
install(TARGETS dibs)
