#!/usr/bin/env bash
# One run on several nodes:  jobs/submit --nodes=16 many-nodes -p 600 600 600 --weak
#SBATCH --job-name=poisson7-many-nodes
#SBATCH --output=%x-%j.out
#SBATCH --nodes=4
#SBATCH --time=15
# shellcheck source=jobs/common.sh
source "${P7_JOBS:-jobs}/common.sh"
begin_job
exec_program "$@"
