pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
collided_library(archive collided_remote PkgConfig::ZLIB)
