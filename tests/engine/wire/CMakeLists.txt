collided_test(wire collided_wire)
