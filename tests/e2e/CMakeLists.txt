# Debian's own Python, which is the one that sees Debian's pytest and redis-py.
set(DIBS_PYTHON /usr/bin/python3 CACHE FILEPATH "The Python that runs the end-to-end tests")

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  string(REPLACE test_ e2e. name ${name})
  add_test(NAME ${name} COMMAND ${DIBS_PYTHON} -B -m pytest -q ${suite})
  set_tests_properties(${name} PROPERTIES
    LABELS e2e
    TIMEOUT 600
    ENVIRONMENT
      "DIBS_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};DIBS_SANITIZED=$<BOOL:${DIBS_SANITIZE}>")
endforeach()

# It mostly waits, so it starts first and the others run beside it.
set_tests_properties(e2e.timeouts PROPERTIES COST 100)
