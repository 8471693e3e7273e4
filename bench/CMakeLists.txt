add_library(dibs_bench_wires STATIC load/wire_binary.c load/wire_resp.c)
target_link_libraries(dibs_bench_wires PUBLIC dibs_core)
dibs_strict(dibs_bench_wires)

add_executable(dibs-bench
  load/loop.c load/main.c load/names.c load/options.c load/report.c load/tally.c load/window.c
  load/workload.c)
target_link_libraries(dibs-bench PRIVATE dibs_bench_wires PkgConfig::jansson PkgConfig::uring)
dibs_strict(dibs-bench)
install(TARGETS dibs-bench)

pkg_check_modules(benchmark IMPORTED_TARGET benchmark)
if(benchmark_FOUND)
  enable_language(CXX)
  add_executable(dibs-micro micro/codecs.c micro/core.c micro/main.c micro/shim.cc micro/storage.c)
  target_link_libraries(dibs-micro
    PRIVATE dibs_bench_wires dibs_net dibs_storage PkgConfig::benchmark)
  dibs_strict(dibs-micro)
endif()

if(BUILD_TESTING)
  # With the harness of the end-to-end tests, and Debian's Python, which sees Debian's pytest.
  set(DIBS_PYTHON /usr/bin/python3 CACHE FILEPATH "The Python that runs the end-to-end tests")
  add_test(NAME bench.tools
    COMMAND ${DIBS_PYTHON} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(bench.tools PROPERTIES
    LABELS bench
    TIMEOUT 600
    ENVIRONMENT
      "DIBS_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e")
endif()
