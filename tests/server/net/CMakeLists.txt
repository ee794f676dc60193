collided_test(net collided_net)
