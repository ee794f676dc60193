pkg_check_modules(LEVEL_READERS IMPORTED_TARGET assimp expat glib-2.0 jansson>=2.14 libpng libzstd zlib)
find_library(DRACO draco) # Its pkg-config file in Debian 13 has relative paths, which CMake refuses.
find_library(MESHOPTIMIZER meshoptimizer)
if(NOT LEVEL_READERS_FOUND OR NOT DRACO OR NOT MESHOPTIMIZER)
  message(WARNING "Building without `collided import`: it needs Assimp, Draco, Expat, GLib, Jansson 2.14, libpng, "
                  "meshoptimizer, zstd and zlib.")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(collided_import STATIC ${sources})
target_include_directories(collided_import PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(collided_import PUBLIC collided_archive collided_json collided_library collided_remote PkgConfig::LEVEL_READERS
                                             ${DRACO} ${MESHOPTIMIZER} m)
set_target_properties(collided_import PROPERTIES CXX_STANDARD 17)
# Newer versions of Expat deprecate the calls for a line and a column, and older ones have no others.
set_source_files_properties(tiled/xml.c PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)
if(COLLIDED_SANITIZE)
  set_source_files_properties(scene/guard.c PROPERTIES COMPILE_DEFINITIONS COLLIDED_SANITIZED)
endif()

add_executable(collided-import main.c)
target_link_libraries(collided-import PRIVATE collided_import)
