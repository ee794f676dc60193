add_executable(digest main.c scene.c)
target_link_libraries(digest PRIVATE collided_push)
collided_command_test(digest sh -c "'$<TARGET_FILE:digest>' | diff expected.txt -")

# After a change that is meant to alter answers.
add_custom_target(renew-digest COMMAND digest > ${CMAKE_CURRENT_SOURCE_DIR}/expected.txt)
