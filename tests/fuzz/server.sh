#!/bin/sh
# server.sh framing|requests WORK_DIR [SECONDS]: fuzzes the server under ASan and UBSan. Needs clang. The corpus is kept
# in WORK_DIR, and so is an input that fails.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$2/$1"
cd "$2"

[ -f build/build.ninja ] || CC=clang cmake -S "$root" -B build -G Ninja -DCOLLIDED_TESTS=ON \
  -DCMAKE_BUILD_TYPE=Sanitize -DCOLLIDED_SANITIZE=fuzzer-no-link,address,undefined
cmake --build build --target "fuzz_$1"
PYTHONPATH=$root/tests/support /usr/bin/python3 -B "$root/tests/fuzz/seeds.py" .
"build/fuzz_$1" -dict=words -max_len=6000 -timeout=20 -max_total_time="${3:-60}" -print_final_stats=1 "$1" seeds
