# A user's project. It fetches the client from CHECKOUT if that is given, and else finds an installation.
cmake_minimum_required(VERSION 3.16)
project(user C)

if(CHECKOUT)
  include(FetchContent)
  FetchContent_Declare(collided SOURCE_DIR ${CHECKOUT})
  FetchContent_MakeAvailable(collided)
else()
  find_package(collided 1 REQUIRED)
endif()

foreach(library client client_static)
  add_executable(with_${library} shot.c)
  target_link_libraries(with_${library} collided::${library})
endforeach()
