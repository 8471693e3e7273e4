# The examples are built from the manual's own text, as a user would build them.
enable_language(CXX)
set(manual ${PROJECT_SOURCE_DIR}/docs/libdibs.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} manual_text)

function(dibs_example target heading source library)
  string(REGEX MATCH "## ${heading}\n[^#]*```c\n([^`]*)```" found "${manual_text}")
  file(CONFIGURE OUTPUT ${source} CONTENT "${CMAKE_MATCH_1}" @ONLY)
  add_executable(${target} ${CMAKE_CURRENT_BINARY_DIR}/${source})
  set_target_properties(${target} PROPERTIES
    INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/net/client
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${target} PRIVATE -Wall -Werror)
  target_link_libraries(${target} PRIVATE ${library})
endfunction()

dibs_example(example_blocking "Blocking calls" blocking.c dibs_client_shared)
dibs_example(example_blocking_cxx "Blocking calls" blocking.cc dibs_client_shared)
dibs_example(example_loop "In an event loop" loop.c dibs_client)

add_library(client_fixture STATIC daemon.c fixture.c relay.c)
target_link_libraries(client_fixture PUBLIC dibs_client PkgConfig::cmocka)
target_compile_definitions(client_fixture PRIVATE DIBSD="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/dibsd")

foreach(suite access bad_peers calls ranges retries signup signup_retries sketch)
  add_executable(test_client_${suite} test_${suite}.c)
  set_target_properties(test_client_${suite} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(test_client_${suite} PRIVATE client_fixture)
  add_test(NAME client.${suite} COMMAND test_client_${suite})
  set_tests_properties(client.${suite} PROPERTIES LABELS client TIMEOUT 300)
endforeach()

# The library hides its insides, so this test has its own copy.
target_sources(test_client_sketch PRIVATE ../../net/client/sketch.c)
target_link_libraries(test_client_sketch PRIVATE dibs_core)

add_dependencies(test_client_calls example_blocking example_blocking_cxx example_loop)
target_compile_definitions(test_client_calls PRIVATE
  BLOCKING_EXAMPLE="$<TARGET_FILE:example_blocking>"
  BLOCKING_CXX_EXAMPLE="$<TARGET_FILE:example_blocking_cxx>"
  LOOP_EXAMPLE="$<TARGET_FILE:example_loop>")
