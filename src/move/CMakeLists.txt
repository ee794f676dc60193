collided_library(move collided_world)
