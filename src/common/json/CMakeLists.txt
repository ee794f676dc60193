pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
collided_library(json PkgConfig::JANSSON PkgConfig::COLLIDED_MSGPACK m)
