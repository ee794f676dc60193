collided_command_test(cluster /usr/bin/python3 -m unittest discover)
set_tests_properties(cluster PROPERTIES FIXTURES_REQUIRED node_client)
