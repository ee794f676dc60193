collided_library(geom collided_base)
collided_keep_coordinates_apart(collided_geom)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set_source_files_properties(ray_group_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2")
  set_source_files_properties(ray_group_avx512.c PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512dq")
endif()
