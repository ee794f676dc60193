collided_command_test(http /usr/bin/python3 test_http.py)
