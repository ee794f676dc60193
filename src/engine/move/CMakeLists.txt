collided_library(move collided_world)
collided_keep_coordinates_apart(collided_move)

# A move clears and copies some twenty small structures. GCC's string instructions take longer to start than memset
# takes to finish.
if(COLLIDED_HAS_TUNE_CONTROL)
  target_compile_options(collided_move PRIVATE -mstringop-strategy=libcall)
endif()
