collided_library(world collided_geom collided_tree)

# Pairing up coordinates makes loads straddle the stores just before them, which stalls for longer than it saves.
target_compile_options(collided_world PRIVATE -fno-tree-slp-vectorize)
