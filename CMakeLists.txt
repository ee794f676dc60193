cmake_minimum_required(VERSION 3.16)
project(collided VERSION 1.1.0 DESCRIPTION "Collision query server for game servers" LANGUAGES C)

# A project that pulls this one in, as with FetchContent, gets the C client and the engine alone.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(COLLIDED_SERVER "Build the server and its commands, not only the C client and the engine" ${top_level})
option(COLLIDED_ENGINE_ONLY "Build libcollided-engine and nothing else; it needs only msgpack-c's headers" OFF)
option(COLLIDED_INSTALL "Add the rules for installing and packaging" ${top_level})
option(COLLIDED_TESTS "Build the tests and benchmarks (needs Criterion)" OFF)
option(COLLIDED_WERROR "Treat warnings as errors" OFF)
set(COLLIDED_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND top_level)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_SANITIZE "-O1 -g1") # The build type that is quickest to build and test with sanitizers.
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Answers are the same on every processor only while no multiply-add is fused.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
add_compile_definitions(_GNU_SOURCE COLLIDED_VERSION="${PROJECT_VERSION}")
if(COLLIDED_WERROR)
  add_compile_options(-Werror)
endif()
if(COLLIDED_SANITIZE)
  add_compile_options(-fsanitize=${COLLIDED_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -UNDEBUG)
  add_link_options(-fsanitize=${COLLIDED_SANITIZE})
endif()

include(GNUInstallDirs)

# Vectors are stored a coordinate at a time. Loading two of them at once right afterwards stalls the processor, which
# costs a ray on a mesh a fifth of its time, so the compiler is kept from pairing them up.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mtune-ctrl=^sse_unaligned_load_optimal COLLIDED_HAS_TUNE_CONTROL)
function(collided_keep_coordinates_apart target)
  target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
  if(COLLIDED_HAS_TUNE_CONTROL)
    target_compile_options(${target} PRIVATE -mtune-ctrl=^sse_unaligned_load_optimal)
  endif()
endfunction()

# collided_library(NAME [DEPENDENCY...]): the static library collided_NAME, of the calling folder's C files.
function(collided_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(collided_${name} STATIC ${sources})
  target_include_directories(collided_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(collided_${name} PUBLIC ${ARGN})
endfunction()

add_subdirectory(src/engine)
if(COLLIDED_ENGINE_ONLY)
  return()
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
add_subdirectory(src/clients/c)
if(NOT COLLIDED_SERVER)
  return()
endif()

enable_language(CXX) # For the importer's one call into Draco.

file(GLOB folders CONFIGURE_DEPENDS src/common/*/CMakeLists.txt src/server/*/CMakeLists.txt
     src/tools/*/CMakeLists.txt)
foreach(folder ${folders})
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

if(TARGET collided-import)
  add_dependencies(collided collided-import)
endif()

# All but the tests.
add_custom_target(programs)
add_dependencies(programs collided collided_client collided_client_static collided_engine collided_engine_static)

if(COLLIDED_INSTALL)
  add_subdirectory(deploy/package)
endif()

if(COLLIDED_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
