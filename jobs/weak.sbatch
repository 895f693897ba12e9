#!/usr/bin/env bash
# One grid for each of 1, 2, 4 ... ranks:  jobs/submit --nodes=16 weak --sizes 400
# The page is study-weak/index.html. Submitted again, the job goes on where it ended.
#SBATCH --job-name=poisson7-weak
#SBATCH --output=%x-%j.out
#SBATCH --nodes=2
#SBATCH --time=30
# shellcheck source=jobs/common.sh
source "${P7_JOBS:-jobs}/common.sh"
begin_job
exec_study weak "$@"
