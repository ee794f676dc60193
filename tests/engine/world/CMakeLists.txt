collided_test(world collided_world)
