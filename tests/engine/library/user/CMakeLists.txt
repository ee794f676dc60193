# A user's project, on an installation of the engine.
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(collided-engine 1 REQUIRED)

foreach(library engine engine_static)
  add_executable(with_${library} hello.c)
  target_link_libraries(with_${library} collided::${library})
endforeach()
