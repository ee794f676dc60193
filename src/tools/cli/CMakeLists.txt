file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(collided ${sources})
target_link_libraries(collided PRIVATE collided_archive collided_cluster collided_load collided_replay)
target_link_libraries(collided PRIVATE collided_demo collided_http collided_json collided_remote collided_net)

file(RELATIVE_PATH importer_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/collided)
set_source_files_properties(import.c PROPERTIES COMPILE_DEFINITIONS IMPORTER_FOLDER="${importer_folder}")
