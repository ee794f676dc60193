pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
collided_library(http collided_viewer collided_service collided_json PkgConfig::MICROHTTPD PkgConfig::JANSSON)
