#!/usr/bin/env bash
# One grid on 1, 2, 4 ... ranks:  jobs/submit --nodes=4 strong --sizes 600
# The page is study-strong/index.html. Submitted again, the job goes on where it ended.
#SBATCH --job-name=poisson7-strong
#SBATCH --output=%x-%j.out
#SBATCH --nodes=2
#SBATCH --time=30
# shellcheck source=jobs/common.sh
source "${P7_JOBS:-jobs}/common.sh"
begin_job
exec_study strong "$@"
