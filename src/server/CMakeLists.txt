pkg_check_modules(UV REQUIRED IMPORTED_TARGET GLOBAL libuv)
collided_library(server collided_recording collided_service PkgConfig::UV)
