collided_library(base m Threads::Threads)
