pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET nettle)
collided_library(storage collided_service PkgConfig::SQLITE PkgConfig::ZLIB PkgConfig::NETTLE)
