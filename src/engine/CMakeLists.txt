# Each folder is a static library, which the server links. libcollided-engine is all of them as one.
include(CMakePackageConfigHelpers)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
if(MINGW)
  # It checks formats against Microsoft's printf though it links its own, and its isnan() warns of a branch not taken.
  add_compile_options(-Wno-format -Wno-format-nonliteral -Wno-format-security -Wno-float-conversion)
endif()

file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM parts REPLACE "/CMakeLists.txt" "")
foreach(part ${parts})
  add_subdirectory(${part})
  list(APPEND objects $<TARGET_OBJECTS:collided_${part}>)
  list(APPEND part_libraries collided_${part})
endforeach()

# Linking it with nothing but libm, and no undefined symbol, is the proof that the engine stands alone.
add_library(collided_engine SHARED ${objects} $<$<BOOL:${WIN32}>:${CMAKE_CURRENT_SOURCE_DIR}/library/exports.def>)
set_target_properties(collided_engine PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
if(NOT APPLE AND NOT COLLIDED_SANITIZE)
  target_link_options(collided_engine PRIVATE LINKER:--no-undefined)
endif()
if(MINGW)
  target_link_options(collided_engine PRIVATE -static-libgcc) # Or a game would have to ship gcc's DLL too.
endif()

# The static library is one object whose private names are local, so that they cannot clash with a program's own.
# Apple's linker makes hidden names local by itself.
set(whole ${CMAKE_CURRENT_BINARY_DIR}/collided_engine${CMAKE_C_OUTPUT_EXTENSION})
if(NOT APPLE)
  set(localize COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=*collided_engine_* ${whole})
endif()
add_custom_command(
  OUTPUT ${whole}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o ${whole} ${objects} ${localize}
  DEPENDS ${part_libraries}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(collided_engine_static STATIC ${whole})

# Only the public header is on a user's include path, in a build as in an installation.
configure_file(library/collided_engine.h include/collided_engine.h COPYONLY)
foreach(name engine engine_static)
  add_library(collided::${name} ALIAS collided_${name})
  add_dependencies(collided_${name} ${part_libraries})
  set_target_properties(collided_${name} PROPERTIES OUTPUT_NAME collided-engine EXPORT_NAME ${name} LINKER_LANGUAGE C
                                                    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(collided_${name} PRIVATE m)
  target_include_directories(collided_${name} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>
                                                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

if(COLLIDED_INSTALL)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/collided-engine)
  file(RELATIVE_PATH library_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(library/collided-engine.pc.in collided-engine.pc @ONLY)
  write_basic_package_version_file(collided-engine-config-version.cmake COMPATIBILITY SameMajorVersion)

  install(TARGETS collided_engine collided_engine_static EXPORT collided-engine-config)
  install(EXPORT collided-engine-config NAMESPACE collided:: DESTINATION ${package_folder})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/collided-engine-config-version.cmake DESTINATION ${package_folder})
  install(FILES library/collided_engine.h TYPE INCLUDE)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/collided-engine.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
