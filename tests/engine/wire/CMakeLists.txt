collided_test(wire collided_wire PkgConfig::COLLIDED_MSGPACK)
