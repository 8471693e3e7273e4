# The few files of core/ that libdibs uses are built into it, so that it needs only OpenSSL.
add_library(dibs_client_objects OBJECT
  blocking.c channel.c cipher.c client.c outcome.c queue.c repeat.c shorthand.c sketch.c wire.c
  ../../core/address.c ../../core/command.c ../../core/status.c ../../core/text.c)
target_link_libraries(dibs_client_objects PRIVATE OpenSSL::SSL)
dibs_strict(dibs_client_objects)

add_library(dibs_client_shared SHARED $<TARGET_OBJECTS:dibs_client_objects>)
set_target_properties(dibs_client_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# One object with its hidden names made local, so that they cannot clash with a program's own.
add_custom_command(OUTPUT libdibs.o
  COMMAND ${CMAKE_LINKER} -r -o libdibs.o $<TARGET_OBJECTS:dibs_client_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden libdibs.o
  DEPENDS dibs_client_objects $<TARGET_OBJECTS:dibs_client_objects>
  COMMAND_EXPAND_LISTS)
add_library(dibs_client STATIC libdibs.o)
target_link_libraries(dibs_client INTERFACE ssl crypto)
target_link_libraries(dibs_client_shared PRIVATE OpenSSL::SSL)

set_target_properties(dibs_client dibs_client_shared PROPERTIES
  OUTPUT_NAME dibs LINKER_LANGUAGE C PUBLIC_HEADER dibs.h
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set_target_properties(dibs_client PROPERTIES EXPORT_NAME static)
set_target_properties(dibs_client_shared PROPERTIES EXPORT_NAME dibs)
install(TARGETS dibs_client dibs_client_shared EXPORT dibs
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
