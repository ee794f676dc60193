pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
collided_library(storage collided_service PkgConfig::SQLITE PkgConfig::ZLIB)
