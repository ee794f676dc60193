pkg_check_modules(LEVEL_READERS IMPORTED_TARGET assimp expat jansson>=2.14 libpng libzstd zlib)
if(NOT LEVEL_READERS_FOUND)
  message(WARNING "Building without `collided import`: it needs Assimp, Expat, Jansson 2.14, libpng, zstd and zlib.")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(collided_import STATIC ${sources})
target_include_directories(collided_import PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(collided_import PUBLIC collided_archive collided_remote PkgConfig::LEVEL_READERS m)
# Newer versions of Expat deprecate the calls for a line and a column, and older ones have no others.
set_source_files_properties(tiled/xml.c PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)
if(COLLIDED_SANITIZE)
  set_source_files_properties(scene/assimp.c PROPERTIES COMPILE_DEFINITIONS COLLIDED_SANITIZED)
endif()

add_executable(collided-import main.c)
target_link_libraries(collided-import PRIVATE collided_import)
