pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq>=14)
collided_library(cluster collided_storage PkgConfig::LIBPQ)
