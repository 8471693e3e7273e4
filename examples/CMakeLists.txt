# tests/e2e/test_guide.py runs it. Like a user's program, it sees only the public header.
add_executable(signup signup.c)
set_target_properties(signup PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/net/client
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(signup PRIVATE dibs_client)
dibs_strict(signup)
