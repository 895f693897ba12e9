# shellcheck shell=bash disable=SC2034
# An HPE Cray EX with four NVIDIA GPUs per node, chosen by a constraint. The compiler wrapper links
# the library that Cray MPICH needs for device pointers.
account=my_project
gpus_per_node=4
cpus_per_rank=32
modules=(PrgEnv-gnu cudatoolkit craype-accel-nvidia80 cray-hdf5-parallel cray-python cmake)
sbatch_options=(--exclusive --constraint=gpu --qos=regular)
launcher_options=(--cpu-bind=cores)
export CC=cc MPICH_GPU_SUPPORT_ENABLED=1
