collided_library(tree collided_base)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set_source_files_properties(walk_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mpopcnt;-mbmi2;-ffp-contract=fast;-fno-tree-slp-vectorize")
endif()
