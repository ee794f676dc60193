pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET GLOBAL yajl)
collided_library(json PkgConfig::YAJL PkgConfig::COLLIDED_MSGPACK m resolv)
