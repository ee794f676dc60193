collided_test(move collided_move)

add_executable(move_soak soak/main.c soak/level.c soak/judge.c)
target_link_libraries(move_soak PRIVATE collided_move)
collided_command_test(move_soak $<TARGET_FILE:move_soak> 30000)
