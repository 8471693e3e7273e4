# Part of the install script, since `cmake --install --prefix` can choose the prefix that late.
# Templates may use @prefix@, @bindir@, @libdir@, @includedir@, @sysconfdir@, @config@ and
# @version@.

set(prefix "${CMAKE_INSTALL_PREFIX}/") # which is empty for the root
cmake_path(ABSOLUTE_PATH prefix NORMALIZE)
string(REGEX REPLACE "(.)/$" "\\1" prefix "${prefix}")
foreach(folder bindir libdir includedir sysconfdir)
  cmake_path(ABSOLUTE_PATH ${folder} BASE_DIRECTORY "${prefix}")
endforeach()
if(sysconfdir STREQUAL "/usr/etc")
  set(sysconfdir /etc)
endif()
set(config "${sysconfdir}/dibs/dibsd.conf")

# `to` is absolute, or under the prefix.
function(install_template from to)
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY "${prefix}")
  message(STATUS "Installing: $ENV{DESTDIR}${to}")
  # For the folders, which then get the same permissions as those of other installed files.
  cmake_path(GET to PARENT_PATH folder)
  file(INSTALL DESTINATION "${folder}" TYPE DIRECTORY FILES "")
  set(mode OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  if(ARGN STREQUAL "PROGRAM")
    list(APPEND mode OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)
  endif()
  configure_file("${from}" "$ENV{DESTDIR}${to}" FILE_PERMISSIONS ${mode} @ONLY)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${to}" PARENT_SCOPE)
endfunction()

# The operator's edits outlast an upgrade.
macro(install_config from)
  if(EXISTS "$ENV{DESTDIR}${config}")
    message(STATUS "Keeping: $ENV{DESTDIR}${config}")
  else()
    install_template("${from}" "${config}")
  endif()
endmacro()
