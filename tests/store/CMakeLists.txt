collided_test(store collided_store)
