collided_library(tree collided_base)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(avx2 -mavx2 -mfma -mpopcnt -mbmi2 -ffp-contract=fast -fno-tree-slp-vectorize)
  set_property(SOURCE walk_avx2.c PROPERTY COMPILE_OPTIONS ${avx2})
  set_property(SOURCE walk_avx512.c PROPERTY COMPILE_OPTIONS ${avx2} -mavx512f -mavx512dq -mavx512vl -mavx512bw)
endif()
