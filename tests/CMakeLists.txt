if(GRIDSTRIDE_TESTS)
  find_library(CMOCKA_LIBRARY cmocka REQUIRED)
  add_executable(test_runtime test_runtime.c)
  target_link_libraries(test_runtime PRIVATE gridstride ${CMOCKA_LIBRARY} Threads::Threads)

  add_executable(test_observer test_observer.c)
  target_link_libraries(test_observer PRIVATE gridstride_parts ${CMOCKA_LIBRARY})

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
