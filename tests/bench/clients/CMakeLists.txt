add_executable(bench_client_rays rays.c)
target_link_libraries(bench_client_rays PRIVATE collided::client_static PkgConfig::COLLIDED_MSGPACK)
