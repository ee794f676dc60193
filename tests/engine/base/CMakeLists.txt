collided_test(base collided_base)
