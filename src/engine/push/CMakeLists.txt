collided_library(push collided_move)
