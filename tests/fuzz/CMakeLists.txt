# server.sh builds these with libFuzzer. Here they replay the seeds and seeded changes of them, which needs no clang.
function(collided_fuzzer name rounds)
  add_executable(fuzz_${name} ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE test_calls)
  if(COLLIDED_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_mutate)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name})
    collided_command_test(fuzz_${name} sh -c
                          "/usr/bin/python3 seeds.py \"$0\" && cd \"$0\" && exec \"$1\" ${rounds} seeds/*" ${folder}
                          $<TARGET_FILE:fuzz_${name}>)
  endif()
endfunction()

add_library(fuzz_mutate OBJECT mutate.c)
target_link_libraries(fuzz_mutate PRIVATE test_calls)

collided_fuzzer(framing 100)
collided_fuzzer(requests 20)
if(COLLIDED_SANITIZE MATCHES fuzzer)
  target_link_libraries(fuzz_requests PRIVATE fuzz_mutate)
endif()
