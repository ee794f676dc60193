pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# Criterion exits 0 after a leak or undefined behaviour unless the sanitizer aborts.
set(COLLIDED_TEST_ENVIRONMENT
    ASAN_OPTIONS=abort_on_error=1
    UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1:print_stacktrace=1
    COLLIDED_PROGRAM=${PROJECT_BINARY_DIR}/collided
    PYTHONDONTWRITEBYTECODE=1
    PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support)

# collided_command_test(NAME COMMAND...): a test that runs in the calling folder.
function(collided_command_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${COLLIDED_TEST_ENVIRONMENT}")
endfunction()

# collided_test(NAME [LIBRARY...]): one Criterion program, test_NAME, of the calling folder's C files.
function(collided_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_executable(test_${name} ${sources})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(test_${name} PRIVATE -O1 -Wno-conversion -Wno-missing-prototypes -Wno-missing-field-initializers -Wno-format-nonliteral)
  target_link_libraries(test_${name} PRIVATE PkgConfig::CRITERION ${ARGN})
  collided_command_test(${name} $<TARGET_FILE:test_${name}> --jobs 1)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
list(FILTER folders EXCLUDE REGEX "/package/user/") # A user's project, which the package test builds.
foreach(folder ${folders})
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
