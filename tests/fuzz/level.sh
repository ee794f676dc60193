#!/bin/sh
# level.sh WORK_DIR [SECONDS]: fuzzes the level readers under ASan and UBSan. Needs clang. The corpus is kept in
# WORK_DIR/corpus, where more levels may be put; level.c gives the form of an input.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
import=$root/src/tools/import
samples=$root/tests/tools/import/samples
mkdir -p "$1/corpus"
cd "$1"

libraries="assimp draco expat glib-2.0 jansson libpng libzstd zlib"
for name in file formats heap heightmap level naming polygon progress property rules text; do
  echo "$import/$name.c"
done >sources
find "$import"/*/ -name '*.c' -o -name '*.cpp' >>sources
# shellcheck disable=SC2046,SC2086 # These expand to several words.
xargs -d '\n' -a sources clang -g -O1 -D_GNU_SOURCE -DCOLLIDED_SANITIZED -Wno-deprecated-declarations \
  -fsanitize=fuzzer,address,undefined -fsanitize-link-c++-runtime -fno-sanitize-recover=all -I"$root/src" \
  -o fuzz-level "$root/tests/fuzz/level.c" "$root/src/common/json/base64.c" \
  $(pkg-config --cflags --libs $libraries) -lmeshoptimizer -lresolv -lstdc++ -lm

for name in tower.ldtk yard.gltf ramp.gltf packed.glb room.obj ramp.ply ramp.stl cave.tmx cave.tmj; do
  { echo "${name##*.}" && cat "$samples/$name"; } >"corpus/$name"
done
for map in cave.tmx cave.tmj; do
  { printf '\0' && cat "$samples/cave.tsx" && printf '\0' && cat "$samples/lamp.tx"; } >>"corpus/$map"
done
# The readers' own strings are the formats' words.
cat "$import"/*/*.c | grep -o '"[A-Za-z0-9_-]\{1,\}"' | sort -u >words
./fuzz-level -dict=words -max_len=8192 -timeout=10 -malloc_limit_mb=2048 -max_total_time="${2:-60}" corpus
