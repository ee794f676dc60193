collided_test(client_c collided_remote collided_json Threads::Threads)
add_dependencies(test_client_c collided collided_engine)
target_compile_definitions(test_client_c PRIVATE ENGINE_LIBRARY="$<TARGET_FILE:collided_engine>")
target_compile_options(test_client_c PRIVATE -Wno-missing-field-initializers)
