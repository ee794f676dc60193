collided_test(geom collided_geom)
