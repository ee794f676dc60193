# Each starts a PostgreSQL of its own, so they can run side by side.
foreach(part clients drill failures handover levels postgres starting tick worlds writes)
  collided_command_test(cluster_${part} /usr/bin/python3 -m unittest test_${part})
endforeach()
set_tests_properties(cluster_clients PROPERTIES FIXTURES_REQUIRED node_client)
# The drill takes the paths of the failures and handovers, and cluster_levels reads how much memory the process holds.
set_tests_properties(cluster_clients cluster_failures cluster_handover cluster_levels cluster_postgres
                     PROPERTIES LABELS plain)
