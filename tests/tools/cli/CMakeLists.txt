collided_command_test(cli /usr/bin/python3 -m unittest test_commands)
