# shellcheck shell=bash
# What the job scripts share. P7_JOBS names this folder: Slurm runs a copy of a script elsewhere.
set -eo pipefail

fail() {
  echo "poisson7 jobs: $*" >&2
  exit 2
}

P7_JOBS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export P7_JOBS
# shellcheck source=jobs/site.sh
source "$P7_JOBS/site.sh"
if [[ $P7_SITE ]]; then
  [[ -f $P7_SITE ]] || fail "P7_SITE names no file: $P7_SITE"
  P7_SITE=$(realpath -- "$P7_SITE")
  # shellcheck source=/dev/null
  source "$P7_SITE"
fi
[[ $gpus_per_node =~ ^(0|[1-9][0-9]*)$ ]] || fail "the site's gpus_per_node must be a number"
ranks_per_node=${ranks_per_node:-$gpus_per_node}
[[ $ranks_per_node =~ ^[1-9][0-9]*$ ]] || fail "the site must set ranks_per_node if it has no GPUs"

if [[ ! $P7_PROGRAM ]]; then
  P7_PROGRAM=$(realpath -m "$P7_JOBS/../../../bin/poisson7")
  [[ ! -f $P7_JOBS/../CMakeLists.txt ]] || P7_PROGRAM=$(realpath -m "$P7_JOBS/../build/poisson7")
fi
export P7_PROGRAM

load_modules() {
  ((${#modules[@]} == 0)) || module load "${modules[@]}"
}

nodes_for() {
  echo $((($1 + ranks_per_node - 1) / ranks_per_node))
}

# Sets `ranks`, and `always`, the options that every run gets: with GPUs in the allocation, a run
# that cannot use them must fail, not go on with the CPU.
begin_job() {
  load_modules
  ranks=${P7_RANKS:-$((SLURM_JOB_NUM_NODES * ranks_per_node))}
  always=()
  ((gpus_per_node == 0)) || always=(--backend cuda)
}

# Replaces the shell by poisson7 on all the job's ranks. Without options it runs the 600^3 case.
exec_program() {
  (($#)) || set -- --options "$P7_JOBS/../inputs/benchmark-600.opts"
  exec "$P7_JOBS/launch" "$ranks" "$P7_PROGRAM" "${always[@]}" \
    --json "poisson7-$SLURM_JOB_ID.json" "$@"
}

# exec_rounds OPTION...: timed rounds on a cube of 400^3 cells per GPU, or 128^3 per CPU rank. With
# --weak, a prime rank count would give a grid too long for a valid figure of merit.
exec_rounds() {
  local edge=128 shares=$ranks gpus=$((SLURM_JOB_NUM_NODES * gpus_per_node)) side
  ((gpus == 0)) || edge=400 shares=$((ranks < gpus ? ranks : gpus))
  side=$(awk -v edge="$edge" -v n="$shares" 'BEGIN { printf "%.0f", edge * n ^ (1 / 3) }')
  exec_program -p "$side" "$side" "$side" --no-fallback --watchdog 2m "$@"
}

# exec_study KIND OPTION...: a study on 1, 2, 4 ... ranks, up to all of the job's.
exec_study() {
  local kind=$1 count counts=("$ranks") own=()
  shift
  for ((count = 1; count < ranks; count *= 2)); do counts+=("$count"); done
  while (($#)) && [[ $1 != -- ]]; do own+=("$1") && shift; done
  exec "$python" "$P7_JOBS/poisson7-study" "$kind" --via srun --ranks "${counts[@]}" "${own[@]}" \
    -- "${always[@]}" "${@:2}"
}
