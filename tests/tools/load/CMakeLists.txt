collided_test(load_figures collided_load)
collided_command_test(load /usr/bin/python3 -m unittest test_load)
collided_command_test(replay /usr/bin/python3 -m unittest test_replay)
