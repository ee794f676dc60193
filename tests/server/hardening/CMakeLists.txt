add_executable(fail_allocations allocations.c)
target_link_libraries(fail_allocations PRIVATE test_calls collided_storage)

foreach(name allocations extremes neighbours pressure races soak)
  collided_command_test(hardening_${name} /usr/bin/python3 test_${name}.py)
endforeach()
# A sanitizer takes terabytes of address space, and holds on to freed memory.
set_tests_properties(hardening_neighbours hardening_pressure hardening_soak PROPERTIES LABELS plain)
