# A test labelled `plain` builds programs of its own against the library, and is left out of the run with sanitizers.
if(COLLIDED_INSTALL)
  collided_command_test(docs /usr/bin/python3 examples.py ${PROJECT_BINARY_DIR})
  set_tests_properties(docs PROPERTIES LABELS plain FIXTURES_REQUIRED node_client)
endif()
