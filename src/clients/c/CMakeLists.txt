# The client needs msgpack-c alone, so this folder also builds with COLLIDED_SERVER off.
include(CMakePackageConfigHelpers)
include(collided-msgpack.cmake)

collided_find_msgpack(REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(collided_client_objects OBJECT ${sources})
set_target_properties(collided_client_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_link_libraries(collided_client_objects PRIVATE PkgConfig::COLLIDED_MSGPACK)

add_library(collided_client SHARED $<TARGET_OBJECTS:collided_client_objects>)
add_library(collided_client_static STATIC $<TARGET_OBJECTS:collided_client_objects>)
# Programs lay out the header's structs themselves, so a release that changes one needs the next number.
set_target_properties(collided_client PROPERTIES SOVERSION 2)
# So that it finds libcollided-engine beside itself, wherever the two are installed.
set_target_properties(collided_client PROPERTIES INSTALL_RPATH $ORIGIN)

# Only the public header is on a user's include path, in a build as in an installation.
configure_file(collided.h include/collided.h COPYONLY)
foreach(name client client_static)
  add_library(collided::${name} ALIAS collided_${name})
  set_target_properties(collided_${name} PROPERTIES OUTPUT_NAME collided EXPORT_NAME ${name})
  target_link_libraries(collided_${name} PRIVATE PkgConfig::COLLIDED_MSGPACK ${CMAKE_DL_LIBS})
  target_include_directories(collided_${name} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>
                                                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

if(COLLIDED_INSTALL)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/collided)
  file(RELATIVE_PATH library_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  list(JOIN COLLIDED_MSGPACK_LDFLAGS " " msgpack_link_flags)
  configure_file(collided.pc.in collided.pc @ONLY)
  write_basic_package_version_file(collided-config-version.cmake COMPATIBILITY SameMajorVersion)

  install(TARGETS collided_client collided_client_static EXPORT collided-targets)
  install(EXPORT collided-targets NAMESPACE collided:: DESTINATION ${package_folder})
  install(FILES collided.h TYPE INCLUDE)
  install(FILES collided-config.cmake collided-msgpack.cmake ${CMAKE_CURRENT_BINARY_DIR}/collided-config-version.cmake
          DESTINATION ${package_folder})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/collided.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
