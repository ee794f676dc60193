collided_test(push collided_push)
