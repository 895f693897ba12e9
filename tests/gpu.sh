#!/usr/bin/env bash
# tests/gpu.sh [STAGE...] runs the tests on a GPU, from a packed build (bin/) or else from build/.
#
#   unit       the C suites on 1 and 3 ranks
#   program    pytest
#   card       the runs that fill the card, one at a time
#   memcheck, racecheck, initcheck
#              small solves and the C suites under compute-sanitizer. racecheck is so slow that
#              it runs only the suites named in P7_SUITES
#
# The default is all. P7_SUITES names the C suites to run and P7_UNIT_RANKS their rank counts,
# P7_JOBS how many runs go at once, P7_TIMEOUT the seconds that each may take, and P7_LOGS the
# folder for their output.
set -euo pipefail
cd "$(dirname "$0")/.."

bin=$PWD/bin
[[ -d $bin ]] || bin=$PWD/build
width=${P7_JOBS:-$((($(nproc) + 1) / 2))}
logs=${P7_LOGS:-$(mktemp -d)}
all_suites=$(find tests -name 'test_*.c' | sed 's|.*/test_||; s|\.c$||' | sort)
read -ra suites < <(xargs <<<"${P7_SUITES:-$all_suites}")
mpiexec=${P7_MPIEXEC:-mpiexec}
export P7_TEST_BACKEND=cuda P7_PROGRAM=$bin/poisson7
export PATH=$PATH:/usr/local/cuda/bin

# start NAME COMMAND...
start() {
  local name=$1
  shift
  while (($(jobs -rp | wc -l) >= width)); do wait -n || true; done
  (
    verdict=passed begun=$SECONDS
    tests/support/crowded.sh timeout -k 5 "${P7_TIMEOUT:-3600}" "$@" >"$logs/$name.log" 2>&1 \
      </dev/null || verdict=failed
    echo "$verdict $name ($((SECONDS - begun)) s)" | tee -a "$logs/verdicts"
  ) &
}

# Processes take turns on a GPU, which makes many short kernels up to 30 times slower.
run_alone() {
  wait
  start "$@"
  wait
}

skip() {
  echo "skipped $1" | tee -a "$logs/verdicts"
}

run_unit() {
  local suite ranks
  for ranks in ${P7_UNIT_RANKS:-3 1}; do
    if ((ranks == 1)); then
      run_alone suites-np1 "$mpiexec" -n 1 "$bin/p7_tests" "${suites[@]}"
    else
      for suite in "${suites[@]}"; do
        start "$suite-np$ranks" "$mpiexec" -n "$ranks" "$bin/p7_tests" "$suite"
      done
    fi
    start "extended-np$ranks" "$mpiexec" -n "$ranks" "$bin/p7_extended_test"
    start "amgx-library-np$ranks" "$mpiexec" -n "$ranks" "$bin/p7_amgx_test"
  done
}

run_pytest() {
  local python file
  for python in python3 /usr/bin/python3 ''; do
    [[ $python ]] && "$python" -c 'import pytest, scipy, h5py' 2>/dev/null && break
  done
  [[ $python ]] || { skip "pytest: it needs pytest, SciPy and h5py" && return; }
  for file; do
    start "pytest-$(tr / - <<<"${file%.py}")" "$python" -m pytest -q -p no:cacheprovider "$file"
  done
}

run_program() {
  local files
  mapfile -t files < <(find tests -name 'test_*.py' -not -path 'tests/packaging/*' \
    -not -name test_card.py | sort)
  run_pytest "${files[@]}"
}

run_card() {
  wait
  run_pytest tests/app/test_card.py
  run_alone amgx-library-full-card "$mpiexec" -n 1 "$bin/p7_amgx_test" full-card
}

# A chain of 3,000 nodes, each with a weak link to the first.
print_hub_matrix() {
  echo '%%MatrixMarket matrix coordinate real symmetric'
  echo 3000 3000 8997
  echo 1 1 4
  for ((i = 2; i <= 3000; i++)); do
    printf '%d %d %s\n' $i $i 2.001 $i 1 -0.001
    ((i == 2)) || echo $i $((i - 1)) -1
  done
}

# Refused allocations are part of the tests, so errors that CUDA's calls return are not reported.
run_sanitizer() {
  local tool=$1 precond unfilled=() ours=()
  command -v compute-sanitizer >/dev/null || { skip "$tool: no compute-sanitizer" && return; }
  [[ $tool != initcheck ]] || unfilled=(P7_TEST_UNFILLED=1)
  # racecheck objects to the inside of cuSPARSE's SpMV.
  [[ $tool != racecheck ]] || ours=(--kernel-name-exclude kns=cusparse)
  local checked=(env "${unfilled[@]}" "$mpiexec" -n 1 compute-sanitizer --tool "$tool"
    --error-exitcode 99 --report-api-errors no --require-cuda-init no --print-limit 5 "${ours[@]}")
  local solve=("${checked[@]}" "$P7_PROGRAM" --backend cuda)
  for precond in amg classical aggregation structured ilu0 parilut; do
    run_alone "$tool-$precond" "${solve[@]}" -p 23 19 17 --coeff lognormal:1 --steps 2 \
      --precond $precond
  done
  # These reach the other kernels that use shared memory.
  print_hub_matrix >"$logs/hub.mtx"
  run_alone "$tool-long-rows" "${solve[@]}" -m "$logs/hub.mtx"
  run_alone "$tool-blocks" "${solve[@]}" -m "$logs/hub.mtx" --block-size 3
  solve+=(--precond structured --tol 1e-2)
  run_alone "$tool-fused" "${solve[@]}" -p 120 56 32 --checking
  run_alone "$tool-fused-faces" "${solve[@]}" -p 61 29 17 --coeff lognormal:1
  if [[ $tool != racecheck || ${P7_SUITES-} ]]; then
    run_alone "$tool-suites" "${checked[@]}" "$bin/p7_tests" "${suites[@]}"
  fi
}

count() {
  grep -c "^$1 " "$logs/verdicts" || true
}

stages=("$@")
(($#)) || stages=(unit program card memcheck racecheck initcheck)
for stage in "${stages[@]}"; do
  [[ $stage =~ ^(unit|program|card|memcheck|racecheck|initcheck)$ ]] ||
    { sed -n '2,/^set/s/^# \?//p' tests/gpu.sh >&2 && exit 2; }
done

mkdir -p "$logs"
: >"$logs/verdicts"
if [[ $(nvidia-smi -L 2>/dev/null) != GPU* ]]; then
  skip "the GPU tests: nvidia-smi lists no GPU"
  stages=()
fi
for stage in "${stages[@]}"; do
  case $stage in
  unit) run_unit ;;
  program) run_program ;;
  card) run_card ;;
  *) run_sanitizer "$stage" ;;
  esac
done
wait

awk '$1 == "failed" { print $2 }' "$logs/verdicts" | while read -r name; do
  echo "--- the failures in $logs/$name.log, and its end"
  grep -m 20 -E 'FAILED|^=========' "$logs/$name.log" || true
  tail -n 20 "$logs/$name.log"
done
echo "gpu: $(count passed) passed, $(count failed) failed, $(count skipped) skipped"
(($(count failed) == 0))
