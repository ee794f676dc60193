pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
collided_library(recording PkgConfig::ZLIB)
