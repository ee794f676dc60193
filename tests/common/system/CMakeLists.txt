collided_test(system collided_system)
