#!/usr/bin/env bash
# A run that outlasts the time limit:  jobs/submit --time=60 requeue -p 600 600 600 --steps 100000
# It checkpoints before the job ends and returns to the queue until it is done.
# `scancel --batch --signal=USR1 JOB` makes it do so at once; a plain scancel ends it.
#SBATCH --job-name=poisson7-requeue
#SBATCH --output=%x-%j.out
#SBATCH --nodes=1
#SBATCH --time=60
#SBATCH --requeue
#SBATCH --open-mode=append
# shellcheck source=jobs/common.sh
source "${P7_JOBS:-jobs}/common.sh"
begin_job

ask_slurm() {
  SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$SLURM_JOB_ID" --format="$1"
}

# The program stops in time if it knows the job's end, which Slurm tells it only from 23.02 on.
# That is surer than --signal, which may come a minute early and misses mpirun's ranks.
end=${SLURM_JOB_END_TIME:-$(ask_slurm %e)}
[[ ! $end =~ ^[0-9]+$ ]] || export SLURM_JOB_END_TIME=$end

always+=(--checkpoint "checkpoints-$SLURM_JOB_ID" --checkpoint-every 10m --resume)
exec_program "$@" &
child=$!

# srun and mpirun pass USR1 on to the ranks. The trap ends `wait`, which is then called again.
trap 'signalled=1; kill -USR1 "$child" || true' USR1
signalled=1
while ((signalled)); do
  signalled=0 code=0
  wait "$child" || code=$?
done
((code == 5)) || exit "$code"

report=poisson7-$SLURM_JOB_ID.json
while (($#)); do
  case $1 in --json) report=$2 ;; --json=*) report=${1#*=} ;; esac
  shift
done
if [[ -f $report ]] && grep -q '"limit_too_short": true' -- "$report"; then
  fail "the job's time limit allows no progress: submit it again with a longer one"
fi
restarts=${SLURM_RESTART_COUNT:-0}
((restarts < most_restarts)) || fail "not done after $restarts restarts: is the time limit too short?"
state=$(ask_slurm %T || true) # a busy controller may not answer
[[ ${state:-RUNNING} == RUNNING ]] || exit "$code" # a cancelled job stays so
echo "requeueing job $SLURM_JOB_ID after $restarts restarts"
scontrol requeue "$SLURM_JOB_ID"
