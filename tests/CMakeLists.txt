if(GRIDSTRIDE_TESTS)
  find_library(CMOCKA_LIBRARY cmocka REQUIRED)
  enable_testing()

  # Each test_*.c is a cmocka program, which `ctest` runs from this folder of the build.
  # test_runtime sees only the shared library, as a user does. The others call inner functions.
  file(GLOB c_tests CONFIGURE_DEPENDS test_*.c)
  foreach(path IN LISTS c_tests)
    get_filename_component(name ${path} NAME_WE)
    add_executable(${name} ${path})
    if(name STREQUAL test_runtime)
      target_link_libraries(${name} PRIVATE gridstride)
    else()
      target_link_libraries(${name} PRIVATE gridstride_parts)
    endif()
    target_link_libraries(${name} PRIVATE ${CMOCKA_LIBRARY} Threads::Threads)
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES
                         ENVIRONMENT GRIDSTRIDE_CACHE=${PROJECT_BINARY_DIR}/test-cache)
  endforeach()

  # It counts these calls, to be sure that the fast paths are taken.
  foreach(name run_in_lockstep run_call try_tally cluster_begin apply_deferred undo_writes
               try_gather try_indexed_load)
    target_link_options(test_fast_paths PRIVATE -Wl,--wrap=sim_${name})
  endforeach()

  add_library(fake_driver SHARED fake_driver.c)
  set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                               LIBRARY_OUTPUT_DIRECTORY fake)
endif()

foreach(name npy expression ptx)
  add_library(fuzz_${name}_object OBJECT fuzz_${name}.c)
  target_link_libraries(fuzz_${name}_object PRIVATE gridstride_simulator)
  if(GRIDSTRIDE_FUZZ)
    add_executable(fuzz_${name} $<TARGET_OBJECTS:fuzz_${name}_object>)
    target_link_libraries(fuzz_${name} PRIVATE gridstride_parts -fsanitize=fuzzer)
  endif()
endforeach()
