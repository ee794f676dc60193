if(COLLIDED_INSTALL)
  collided_command_test(package ${CMAKE_CURRENT_SOURCE_DIR}/check ${PROJECT_BINARY_DIR})
  set_tests_properties(package PROPERTIES LABELS plain)
endif()
