#!/usr/bin/env bash
# A valid figure of merit for the job's nodes:  jobs/submit --nodes=16 acceptance
# Options of poisson7 may follow, such as --precond structured or a larger grid.
#SBATCH --job-name=poisson7-acceptance
#SBATCH --output=%x-%j.out
#SBATCH --nodes=1
#SBATCH --time=15
# shellcheck source=jobs/common.sh
source "${P7_JOBS:-jobs}/common.sh"
begin_job
exec_rounds --duration 60s "$@"
