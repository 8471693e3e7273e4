add_executable(dibs
  answer.c ask.c claim_file.c decode.c help.c invocation.c lines.c main.c options.c output.c
  question.c report.c settings.c table.c terminal.c verbs.c
  steward/audit.c steward/follow.c steward/jobs.c steward/map.c steward/quarantine.c steward/top.c)
target_link_libraries(dibs PRIVATE dibs_client dibs_core PkgConfig::jansson)
dibs_strict(dibs)
install(TARGETS dibs)
