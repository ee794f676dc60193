pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)
collided_library(wire collided_base collided_world PkgConfig::MSGPACK)
