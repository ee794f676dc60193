collided_library(geom collided_base)
