collided_command_test(viewer_routes node watch.test.js)
collided_command_test(viewer_browser ./run-node browser.test.js)
set_tests_properties(viewer_browser PROPERTIES LABELS plain)
