add_library(test_calls STATIC calls.c)
target_include_directories(test_calls PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_calls PUBLIC collided_service PkgConfig::COLLIDED_MSGPACK)
