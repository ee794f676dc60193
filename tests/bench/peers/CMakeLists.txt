option(COLLIDED_PEERS "Build the programs that time Embree 3, Bullet and Box2D for tests/bench/run" OFF)
if(NOT COLLIDED_PEERS OR COLLIDED_SANITIZE)
  return()
endif()

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
# The peers need not give the same bits on every processor, so they get all that this one has.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-march=native;-Wall;-Wextra")
pkg_check_modules(BULLET REQUIRED IMPORTED_TARGET bullet)

function(collided_peer name library)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE ${library})
  add_dependencies(bench bench_${name})
endfunction()

collided_peer(embree embree3)
collided_peer(bullet PkgConfig::BULLET)
collided_peer(box2d box2d)
