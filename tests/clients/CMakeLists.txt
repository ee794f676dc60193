collided_command_test(node_client ./prepare)
set_tests_properties(node_client PROPERTIES FIXTURES_SETUP node_client)
