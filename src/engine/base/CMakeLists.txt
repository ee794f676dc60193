collided_library(base m)
