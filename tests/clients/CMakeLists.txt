collided_command_test(node_client ./prepare)
set_tests_properties(node_client PROPERTIES FIXTURES_SETUP node_client)

collided_command_test(clients /usr/bin/python3 run.py)
collided_command_test(clients_local /usr/bin/python3 run.py --local)
collided_command_test(same_bits /usr/bin/python3 test_same_bits.py SameBits)
collided_command_test(client_browser node node/browser.test.mjs)
collided_command_test(client_languages /usr/bin/python3 test_languages.py)
collided_command_test(client_packages /usr/bin/python3 test_packages.py)
set_tests_properties(clients clients_local same_bits client_browser client_languages client_packages
                     PROPERTIES FIXTURES_REQUIRED node_client)
# Python and LuaJIT cannot load a library that was built with a sanitizer, and the others test no C of their own.
set_tests_properties(clients clients_local same_bits client_browser client_languages client_packages
                     PROPERTIES LABELS plain)
