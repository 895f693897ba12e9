#!/usr/bin/env bash
# The largest grid that solves on the job's ranks:  jobs/submit memory-limit --precond amg structured
# The page is study-memory/index.html.
#SBATCH --job-name=poisson7-memory-limit
#SBATCH --output=%x-%j.out
#SBATCH --nodes=1
#SBATCH --time=30
# shellcheck source=jobs/common.sh
source "${P7_JOBS:-jobs}/common.sh"
begin_job
exec_study memory --ranks "$ranks" "$@"
