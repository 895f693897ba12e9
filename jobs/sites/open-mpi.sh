# shellcheck shell=bash disable=SC2034
# Nodes of four GPUs and 64 cores, with Open MPI built against Slurm's PMIx.
account=my_project
partition=gpu
gpus_per_node=4
cpus_per_rank=16
modules=(gcc cmake cuda openmpi hdf5 python)
