collided_command_test(cluster /usr/bin/python3 -m unittest discover)
