#!/usr/bin/env bash
# two_hosts.sh COMMAND... runs a command on the host "east", from which Open MPI's mpiexec also
# reaches "west". Each is a private network namespace with its own name, and one virtual cable joins
# them. They end with the command.
set -euo pipefail

if [[ $1 == --remote-shell ]]; then
  exec nsenter --target "$P7_WEST" --net --uts sh -c "${*:3}"
elif [[ $1 != --inside ]]; then
  exec unshare --net --uts "$0" --inside "$@"
fi

exec 3< <(exec unshare --net --uts sh -c 'echo $$; exec sleep 600' 2>&1)
read -r P7_WEST <&3
trap 'kill "$P7_WEST"' EXIT
# shellcheck disable=SC2016
set_up='hostname "$0" && ip address add "$1/24" dev cable && ip link set cable up && ip link set lo up'
ip link add cable type veth peer name cable netns "$P7_WEST"
sh -c "$set_up" east 10.0.0.1
nsenter --target "$P7_WEST" --net --uts sh -c "$set_up" west 10.0.0.2

export P7_WEST OMPI_MCA_plm_rsh_agent="$0 --remote-shell" OMPI_MCA_if_base_do_not_resolve=1
"${@:2}"
