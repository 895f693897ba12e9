# shellcheck shell=bash disable=SC2034
# Everything that the jobs need to know about your cluster. Edit this file, or put the lines that
# differ into one of your own and name it in P7_SITE. sites/ has examples.

account=   # empty: your default
partition= # empty: the cluster's default

gpus_per_node=1 # 0 for a cluster without GPUs
ranks_per_node= # empty: one for each GPU
cpus_per_rank=  # empty: Slurm's default

# Loaded for the build and in every job: a compiler, CMake, MPI, CUDA, HDF5 and, for studies, a
# Python with Matplotlib and h5py.
modules=()

# Whole nodes, since a neighbour's job spoils timings.
sbatch_options=(--exclusive)

# srun or mpirun. `srun --mpi=list` shows the plugins; the one named must suit the program's MPI.
launcher=srun
launcher_options=(--mpi=pmix)

python=python3

# The most times that the requeue job puts itself back in the queue.
most_restarts=100
