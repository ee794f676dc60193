collided_command_test(viewer_routes node watch.test.js)
collided_command_test(viewer_browser node browser.test.js)
set_tests_properties(viewer_browser PROPERTIES LABELS plain FIXTURES_REQUIRED node_client)
