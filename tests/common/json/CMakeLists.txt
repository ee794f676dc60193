collided_test(json collided_json)
