collided_command_test(archive /usr/bin/python3 -m unittest discover)
