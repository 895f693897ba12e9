#!/usr/bin/env bash
# crowded.sh COMMAND... runs a command whose MPI launches share a few cores with other tests.
set -euo pipefail

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
export OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive
# These spare each run the probing of network hardware and a second of grace after an error.
export OMPI_MCA_pml=ob1 OMPI_MCA_odls_base_sigkill_timeout=0

# Open MPI 4 removes its top folder when that is empty, also under a launch that is just starting.
session=$(mktemp -d)
trap 'rm -rf "$session"' EXIT
mkdir "$session/in-use"
export OMPI_MCA_orte_top_session_dir=$session
"$@"
