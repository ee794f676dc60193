collided_library(wire collided_push)
# Packing is all inline functions, and unpacking is the engine's own, so msgpack-c is not linked.
find_path(COLLIDED_MSGPACK_HEADERS msgpack.h DOC "The folder that holds msgpack-c's msgpack.h")
if(NOT COLLIDED_MSGPACK_HEADERS)
  message(FATAL_ERROR "msgpack.h was not found. Install msgpack-c, or set COLLIDED_MSGPACK_HEADERS to its folder.")
endif()
target_include_directories(collided_wire SYSTEM PUBLIC ${COLLIDED_MSGPACK_HEADERS})
