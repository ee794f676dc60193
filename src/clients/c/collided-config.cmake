# find_package(collided) gives collided::client (shared) and collided::client_static.

# Only the static library needs msgpack-c's development files.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND AND NOT TARGET PkgConfig::COLLIDED_MSGPACK)
  include(${CMAKE_CURRENT_LIST_DIR}/collided-msgpack.cmake)
  collided_find_msgpack(QUIET)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/collided-targets.cmake)
