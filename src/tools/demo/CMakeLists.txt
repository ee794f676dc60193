collided_library(demo collided_remote collided_json m)
