pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)
collided_library(http collided_service collided_json PkgConfig::MICROHTTPD)

file(GLOB watch_sources CONFIGURE_DEPENDS watch/*.c)
file(GLOB viewer_files CONFIGURE_DEPENDS viewer/*.html viewer/*.css viewer/*.js viewer/*.svg)
add_custom_command(
  OUTPUT viewer_files.c
  COMMAND ${CMAKE_COMMAND} "-DFILES=${viewer_files}" -DOUTPUT=viewer_files.c -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${viewer_files} embed.cmake
  VERBATIM)
target_sources(collided_http PRIVATE ${watch_sources} viewer_files.c)
