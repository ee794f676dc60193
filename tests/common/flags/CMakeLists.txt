collided_test(flags collided_flags)
