#!/bin/sh
# races.sh [BUILD_DIR]: builds the server with ThreadSanitizer, and runs test_races.py against it.
set -eu
root=$(cd "$(dirname "$0")/../../.." && pwd)
build=${1:-$root/build-threads}

cmake -S "$root" -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Sanitize -DCOLLIDED_SANITIZE=thread --log-level=WARNING
cmake --build "$build" --target collided
export COLLIDED_PROGRAM="$build/collided" PYTHONPATH="$root/tests/support" TSAN_OPTIONS=halt_on_error=1
# TSan's memory layout does not fit the widest address randomisation of newer kernels. A container may forbid this.
layout="setarch -R"
$layout true 2>/dev/null || layout=
exec $layout /usr/bin/python3 -B "$root/tests/server/hardening/test_races.py"
