#!/bin/bash
# Fuzzes a parser with libFuzzer under AddressSanitizer and UndefinedBehaviorSanitizer.
#   tests/fuzz/run.sh matrix|field|config|options [SECONDS]
# Needs Clang and its libraries (Debian: clang, libclang-rt-dev, libomp-dev). The build, the corpus
# and any findings stay in build-fuzz/, or in $P7_FUZZ_DIR.
set -euo pipefail
cd "$(dirname "$0")/../.."
target=${1:?matrix, field, config or options}
build=${P7_FUZZ_DIR:-build-fuzz}
work=$build/$target
case $target in
matrix) parsers=(io/matrix/market_header.c) ;;
field) parsers=(io/packing.c) ;;
config) parsers=(solver/amgx/*.c) ;;
options) parsers=(app/{options_table,values}.c solver/base/option*.c) ;;
*) echo "there is no target $target" >&2 && exit 2 ;;
esac

cmake -S . -B "$build" -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=None -DP7_CUDA=OFF \
  -DCMAKE_C_FLAGS=-O1 >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target p7_fuzzer >/dev/null

# The words in the parsers' sources make the dictionary.
mkdir -p "$work/corpus"
grep -ohE '"[A-Za-z%_][A-Za-z0-9_|-]+"' "${parsers[@]}" | grep -oE '[^"|]+' | sort -u |
  sed 's/.*/"&"/' >"$work/words"

P7_FUZZ_FOLDER=$(mktemp -d)
trap 'rm -rf "$P7_FUZZ_FOLDER"' EXIT
export P7_FUZZ_FOLDER P7_FUZZ_TARGET=$target
"$build/tests/p7_fuzzer" -max_total_time="${2:-120}" -max_len=4096 -timeout=10 -detect_leaks=0 \
  -dict="$work/words" -artifact_prefix="$work/" "$work/corpus" "tests/fuzz/seeds/$target"
