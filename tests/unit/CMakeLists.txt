# One program for each test_NAME.c. Further arguments are the libraries that it needs.
function(dibs_unit name)
  add_executable(test_${name} test_${name}.c)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(test_${name} PRIVATE ${ARGN} dibs_core PkgConfig::cmocka)
  add_test(NAME unit.${name} COMMAND test_${name})
  set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 120)
endfunction()

foreach(name clients clock command fold fold_oracles ids limiter map plan record rules
    territory text)
  dibs_unit(${name})
endforeach()

add_library(unit_storage STATIC model.c rig.c scratch.c)
target_link_libraries(unit_storage PUBLIC dibs_storage PkgConfig::cmocka)
foreach(name filter journal rocksdb shard shard_histories standing sweep table)
  dibs_unit(${name} unit_storage)
endforeach()
target_include_directories(test_rocksdb SYSTEM PRIVATE ${rocksdb_INCLUDE_DIRS})

foreach(name catalog domain duration skeleton)
  dibs_unit(${name})
endforeach()
dibs_unit(catalog_file unit_storage)

dibs_unit(decode dibs_net)
dibs_unit(encode dibs_net)

# Debian ships this file compressed. It is unpacked when the tests run, so a build does not need it.
set(normalization_test ${CMAKE_CURRENT_BINARY_DIR}/NormalizationTest.txt)
add_test(NAME unit.unpack_unicode
  COMMAND sh -c "bzcat /usr/share/unicode/NormalizationTest.txt.bz2 >'${normalization_test}'")
set_tests_properties(unit.unpack_unicode PROPERTIES FIXTURES_SETUP unicode)
set_tests_properties(unit.fold_oracles PROPERTIES FIXTURES_REQUIRED unicode)
target_compile_definitions(test_fold_oracles PRIVATE NORMALIZATION_TEST="${normalization_test}")
