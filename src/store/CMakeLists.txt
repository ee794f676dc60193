pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq>=14)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
collided_library(store collided_world PkgConfig::SQLITE PkgConfig::LIBPQ PkgConfig::ZLIB Threads::Threads)
