collided_test(library collided_library collided_json)

if(COLLIDED_INSTALL)
  collided_command_test(engine_alone ${CMAKE_CURRENT_SOURCE_DIR}/alone ${PROJECT_BINARY_DIR})
  set_tests_properties(engine_alone PROPERTIES LABELS plain)
endif()
