collided_command_test(deploy /usr/bin/python3 -m unittest discover)
