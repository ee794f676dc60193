#!/bin/sh
# tiled.sh WORK_DIR [SECONDS]: fuzzes the Tiled reader under ASan and UBSan. Needs clang. The corpus is kept in
# WORK_DIR/corpus, where more maps may be put.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
level=$root/src/tools/import
samples=$root/tests/tools/import/samples
mkdir -p "$1/corpus"
cd "$1"

# shellcheck disable=SC2046 # pkg-config prints several words.
clang -g -O1 -D_GNU_SOURCE -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I"$root/src" -o fuzz-tiled \
  "$root/tests/fuzz/tiled.c" "$level"/tiled/*.c "$level/file.c" "$level/heap.c" "$level/level.c" "$level/polygon.c" \
  "$level/progress.c" "$level/rules.c" "$level/text.c" $(pkg-config --cflags --libs expat jansson libzstd zlib) -lm

for map in cave.tmx cave.tmj; do
  { cat "$samples/$map" && printf '\0' && cat "$samples/cave.tsx" && printf '\0' && cat "$samples/lamp.tx"; } >"corpus/$map"
done
# The reader's own strings are the format's words.
cat "$level"/tiled/*.c | grep -o '"[a-z_-]\{1,\}"' | sort -u >words
./fuzz-tiled -dict=words -max_len=8192 -timeout=10 -max_total_time="${2:-60}" corpus
