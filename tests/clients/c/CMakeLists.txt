collided_test(client_c collided_remote collided_json Threads::Threads)
add_dependencies(test_client_c collided)
target_compile_options(test_client_c PRIVATE -Wno-missing-field-initializers)
