option(COLLIDED_PEERS "Build the programs that time Embree 3, Jolt and Box2D for tests/bench/run" OFF)
set(COLLIDED_JOLT "" CACHE PATH "Where conda-forge's jolt-physics 5.5 is installed")
if(NOT COLLIDED_PEERS OR COLLIDED_SANITIZE)
  return()
endif()

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
# The peers need not give the same bits on every processor, so the project's own options are dropped.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra")

function(collided_peer name library)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE ${library})
  target_compile_options(bench_${name} PRIVATE ${ARGN})
  add_dependencies(bench bench_${name})
endfunction()

collided_peer(embree embree3 -march=native)
collided_peer(box2d box2d -march=native)

# Jolt's headers must be read with the settings that its package was built with.
collided_peer(jolt "${COLLIDED_JOLT}/lib/libJolt.so;Threads::Threads" -fno-rtti)
target_include_directories(bench_jolt SYSTEM PRIVATE ${COLLIDED_JOLT}/include)
target_compile_definitions(bench_jolt PRIVATE NDEBUG JPH_SHARED_LIBRARY JPH_CROSS_PLATFORM_DETERMINISTIC JPH_OBJECT_STREAM)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(bench_jolt PRIVATE -mavx2 -mbmi -mpopcnt -mlzcnt -mf16c)
endif()
