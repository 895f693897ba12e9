#!/usr/bin/env bash
# A first run on a cluster: checks each transport against a closed-form solution.
#   jobs/submit transports
#SBATCH --job-name=poisson7-transports
#SBATCH --output=%x-%j.out
#SBATCH --nodes=2
#SBATCH --time=30
# shellcheck source=jobs/common.sh
source "${P7_JOBS:-jobs}/common.sh"
begin_job
PYTHONPATH=$P7_JOBS${PYTHONPATH:+:$PYTHONPATH} exec "$python" -B -m p7study.transports \
  "transports-$SLURM_JOB_ID" "$P7_JOBS/launch" "$ranks" "$P7_PROGRAM" "${always[@]}" "$@"
