add_library(sim OBJECT
  clients.c coverage.c db.c disk.c links.c main.c meddler.c model.c node.c watch.c world.c)
target_link_libraries(sim PUBLIC dibs_storage)
dibs_strict(sim)
# The simulator's own definitions come before the libraries', and so win. For that the linker must
# see machine code, in which no call has been resolved yet.
target_link_options(sim INTERFACE -fno-lto LINKER:--allow-multiple-definition)
foreach(call fdatasync fstat open pread warnx)
  target_link_options(sim INTERFACE LINKER:--wrap=${call})
endforeach()
foreach(call close fcntl posix_fadvise)
  target_link_options(sim INTERFACE LINKER:--wrap=${call} LINKER:--defsym=__wrap_${call}=sim_succeed)
endforeach()

if(DIBS_SANITIZE)
  set(seeds 1 800)
else()
  set(seeds 1 2000)
endif()
add_executable(dibs-sim)
target_link_libraries(dibs-sim PRIVATE sim)
add_test(NAME sim.seeds COMMAND dibs-sim ${seeds})
add_test(NAME sim.replay COMMAND sh -c
  [[a=$("$0" --trace 7) && b=$("$0" --trace 7) && test "$a" = "$b"]] $<TARGET_FILE:dibs-sim>)
set_tests_properties(sim.seeds sim.replay PROPERTIES LABELS sim TIMEOUT 120)

# A simulator with a bug put into a copy of one source file. It must fail, and say `complaint`.
function(dibs_mutant name source complaint old new)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set(source ${PROJECT_SOURCE_DIR}/${source})
  file(CONFIGURE OUTPUT ${stem}.cmake CONTENT "set(OLD [[@old@]])\nset(NEW [[@new@]])\n" @ONLY)
  add_custom_command(OUTPUT ${stem}.c DEPENDS ${source} ${stem}.cmake mutate.cmake
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${source} -DCOPY=${stem}.c -DEDIT=${stem}.cmake
            -P ${CMAKE_CURRENT_SOURCE_DIR}/mutate.cmake)
  add_executable(${name} ${stem}.c)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE sim)
  add_test(NAME sim.catches_${name} COMMAND ${name} 1 2000)
  set_tests_properties(sim.catches_${name} PROPERTIES
    LABELS sim TIMEOUT 120 PASS_REGULAR_EXPRESSION "${complaint}")
endfunction()

# The source takes the range back if the target does not answer GIVE.
dibs_mutant(serving_after_giving core/ranges/departure.c "P1: shards . and . both own"
  "departure->next_us = handover->now_us + RETRY_US;"
  "departure->next_us = handover->now_us + RETRY_US;
   struct side *side = &departure->side;
   if (message->phase == PHASE_GIVE && !territory_meets(&handover->ledger->territory, side->interval))
       territory_add(handover->ledger, (struct plot){side->interval, side->tally});")

dibs_mutant(replying_before_the_sync storage/shard/desk.c "no order of the calls|P3: a repeat"
  "finish(desk, request, desk->saw_pending);"
  "finish(desk, request, request->phase != PHASE_CALL && desk->saw_pending);")

# For reads only, since a change would meet an assertion in the ledger.
dibs_mutant(skipping_the_ownership_check storage/shard/desk.c "no order of the calls"
  "standing != HASH_OWNED &&"
  "standing != HASH_OWNED && (request->phase != PHASE_CALL || writes(request)) &&")

# An undo drops whichever saga's hold it finds, and so frees a name that the other was granted.
dibs_mutant(undoing_anothers_hold core/claims/holds.c "no order of the calls"
  "hold->token != request_terms(message)->saga.token"
  "(hold->token != request_terms(message)->saga.token &&
    !(message->phase == PHASE_UNDO && hold->stored))")
