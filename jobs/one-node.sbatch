#!/usr/bin/env bash
# One run on all the GPUs of a node:  jobs/submit one-node -p 600 600 600
#SBATCH --job-name=poisson7-one-node
#SBATCH --output=%x-%j.out
#SBATCH --nodes=1
#SBATCH --time=10
# shellcheck source=jobs/common.sh
source "${P7_JOBS:-jobs}/common.sh"
begin_job
exec_program "$@"
