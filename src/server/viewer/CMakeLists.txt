collided_library(viewer collided_service collided_json)

file(GLOB viewer_files CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
add_custom_command(
  OUTPUT viewer_files.c
  COMMAND ${CMAKE_COMMAND} "-DFILES=${viewer_files}" -DOUTPUT=viewer_files.c -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${viewer_files} embed.cmake
  VERBATIM)
target_sources(collided_viewer PRIVATE viewer_files.c)
