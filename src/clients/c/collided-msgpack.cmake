# collided_find_msgpack(REQUIRED | QUIET): finds msgpack-c, under its new name or its old, as PkgConfig::COLLIDED_MSGPACK.
function(collided_find_msgpack mode)
  pkg_search_module(COLLIDED_MSGPACK ${mode} IMPORTED_TARGET GLOBAL msgpack-c msgpack)
  if(TARGET PkgConfig::COLLIDED_MSGPACK)
    # Version 6.0.1, as in Debian 13, names the relative folder "include", which CMake refuses.
    set(folders "${COLLIDED_MSGPACK_INCLUDE_DIRS}")
    list(TRANSFORM folders PREPEND "${COLLIDED_MSGPACK_PREFIX}/" REGEX "^[^/]")
    set_target_properties(PkgConfig::COLLIDED_MSGPACK PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()
endfunction()
