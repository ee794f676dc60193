# These go into programs that have no sanitizer's runtime, so a build with sanitizers has no benchmarks.
if(COLLIDED_SANITIZE)
  return()
endif()

add_library(bench_replay MODULE native/replay.c)
target_include_directories(bench_replay PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_library(bench_allocations MODULE native/allocations.c)
set_target_properties(bench_replay bench_allocations PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(bench_service native/service.c)
target_link_libraries(bench_service PRIVATE collided_service)

add_custom_target(bench)
add_dependencies(bench collided collided_engine bench_replay bench_allocations bench_service bench_client_rays)

collided_command_test(bench_smoke /usr/bin/python3 main.py --smoke)
