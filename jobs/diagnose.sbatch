#!/usr/bin/env bash
# Finds the slow ranks and links among the job's nodes:  jobs/submit --nodes=16 diagnose
# Each rank and the links are tested first; the rounds that follow show who slows under load.
#SBATCH --job-name=poisson7-diagnose
#SBATCH --output=%x-%j.out
#SBATCH --nodes=2
#SBATCH --time=15
# shellcheck source=jobs/common.sh
source "${P7_JOBS:-jobs}/common.sh"
begin_job
# Waits within NCCL would count as computing, and hide a rank that is paused in bursts.
((gpus_per_node == 0)) || always+=(--halos host)
exec_rounds --diagnose --duration 20s "$@"
