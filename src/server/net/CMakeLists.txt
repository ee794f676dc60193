pkg_check_modules(UV REQUIRED IMPORTED_TARGET GLOBAL libuv)
collided_library(net collided_recording collided_service PkgConfig::UV)
