# shellcheck shell=bash disable=SC2034
# Nodes of eight GPUs whose Open MPI cannot be started by srun, as is usual for one that comes with
# a vendor's SDK.
account=my_project
partition=gpu
gpus_per_node=8
modules=(cmake nvhpc hdf5 python)
export CC=gcc # the nvhpc module sets nvc, with which poisson7 is not tested
launcher=mpirun
launcher_options=(--bind-to none)
