collided_library(flags m)
