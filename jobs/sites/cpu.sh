# shellcheck shell=bash disable=SC2034
# Nodes of 128 cores without GPUs, under MPICH: a rank for each of eight memory domains.
partition=compute
gpus_per_node=0
ranks_per_node=8
cpus_per_rank=16
modules=(gcc cmake mpich hdf5 python)
sbatch_options=(--exclusive --mem=0 --hint=nomultithread)
launcher_options=(--mpi=pmi2 --cpu-bind=cores)
