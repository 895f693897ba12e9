#!/bin/bash
# Fuzzes a parser with libFuzzer under AddressSanitizer and UndefinedBehaviorSanitizer.
#   tests/fuzz/run.sh matrix|config [SECONDS]
# Needs clang and its runtime (Debian: libclang-rt-dev). The corpus and any findings stay in
# build-fuzz/, or in $P7_FUZZ_DIR.
set -euo pipefail
cd "$(dirname "$0")/../.."
target=${1:?matrix or config}
work=${P7_FUZZ_DIR:-build-fuzz}/$target
mkdir -p "$work/corpus"

sources=(tests/fuzz/target.c "tests/fuzz/$target.c" io/reader.c io/words.c
  solver/base/{arena,comm,context,reuse,slabs,text,timers}.c solver/backend/{backend,open}.c
  solver/backend/cpu/{cpu,memory,primitives}.c solver/backend/transport_mpi.c)
if [ "$target" = matrix ]; then
  sources+=(io/foreign.c io/matrix_{file,checks}.c io/matrix/*.c io/partition/*.c)
  seeds=tests/fuzz/matrices
else
  sources+=(solver/amgx/*.c solver/base/{option*,settings}.c)
  seeds=inputs
fi

read -ra libraries <<<"$(pkg-config --cflags --libs jansson zlib)"
OMPI_CC=clang MPICH_CC=clang mpicc -std=c11 -g -O1 -I. -D_GNU_SOURCE -Wno-unknown-pragmas \
  -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all \
  -ffunction-sections -fdata-sections -Wl,--gc-sections \
  "${sources[@]}" "${libraries[@]}" -lm -o "$work/fuzzer"

# The words in the parsers' sources make the dictionary.
grep -ohE '"[A-Za-z%][A-Za-z0-9_-]+"' solver/amgx/*.c io/matrix/market_header.c | sort -u >"$work/words"

"$work/fuzzer" -max_total_time="${2:-120}" -max_len=4096 -timeout=10 \
  -dict="$work/words" -artifact_prefix="$work/" "$work/corpus" "$seeds"
