collided_command_test(durable /usr/bin/python3 -m unittest discover)
