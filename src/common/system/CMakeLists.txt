collided_library(system collided_base Threads::Threads)
