if(NOT TARGET collided-import)
  message(FATAL_ERROR "The tests need `collided import`; see the warning above.")
endif()

collided_test(level collided_import)
target_sources(test_level PRIVATE ../../fuzz/level.c)
collided_command_test(import /usr/bin/python3 -m unittest discover)
