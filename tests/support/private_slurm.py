"""A real Slurm of one node on loopback, with its own configuration, ports and munge socket.
Two character devices stand in for GPUs."""

import contextlib
import ipaddress
import os
import shutil
import socket
import stat
import subprocess
import tempfile
from pathlib import Path

from job_tools import call, wait_for

PATH = os.environ["PATH"] + ":/usr/sbin"
CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={top}/munge.socket,cred_expire=5
StateSaveLocation={top}/state
SlurmdSpoolDir={top}/spool
SlurmctldPidFile={top}/slurmctld.pid
SlurmdPidFile={top}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
GresTypes=gpu
KillWait=5
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:2
PartitionName=small Nodes=ALL Default=YES State=DOWN
PartitionName=site Nodes=ALL State=UP
"""


def why_not():
    """What keeps this machine from running it, if anything."""
    for program in ("munged", "slurmctld", "slurmd", "sbatch"):
        if not shutil.which(program, path=PATH):
            return f"Slurm is missing: no {program}"
    if os.geteuid() != 0:
        return "a private slurmd needs root"
    # Under NoInAddrAny the daemons listen on the address of the host's name.
    with contextlib.suppress(OSError):
        if ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback:
            return None
    return "the host's name is not a loopback address, so Slurm would listen beyond loopback"


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


def configure(top):
    top.chmod(0o755)
    for name in ("state", "spool"):
        (top / name).mkdir()
    (top / "munge.key").write_bytes(os.urandom(64))
    (top / "munge.key").chmod(0o600)
    for gpu in range(2):
        os.mknod(top / f"gpu{gpu}", stat.S_IFCHR | 0o666, os.makedev(1, 3))
    (top / "gres.conf").write_text(f"Name=gpu File={top}/gpu[0-1]\n")
    host = socket.gethostname().split(".")[0]
    (top / "slurm.conf").write_text(CONFIG.format(host=host, top=top, ports=free_ports()))


@contextlib.contextmanager
def daemon(words, top, env):
    with (top / f"{words[0]}.out").open("w") as log:
        process = subprocess.Popen(words, env={**os.environ, **env}, stdout=log, stderr=log)
        try:
            yield
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


@contextlib.contextmanager
def running():
    """Gives the environment that reaches it. The folder is short, as socket paths must be."""
    with contextlib.ExitStack() as stack:
        top = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="p7-slurm-")))
        configure(top)
        env = {"SLURM_CONF": str(top / "slurm.conf"), "PATH": PATH}
        files = [f"--{kind}-file={top}/munge.{kind}" for kind in ("key", "pid", "seed", "log")]
        munged = ["munged", "--foreground", f"--socket={top}/munge.socket", *files]
        stack.enter_context(daemon(munged, top, env))
        wait_for((top / "munge.socket").exists, "munged")
        stack.enter_context(daemon(["slurmctld", "-D"], top, env))
        stack.enter_context(daemon(["slurmd", "-D"], top, env))

        def ask(*words):
            return call(words, top, code=None, env=env).stdout

        wait_for(lambda: ask("sinfo", "-h", "-p", "site", "-o", "%t") == "idle\n", "the node")
        try:
            yield env
        finally:
            ask("scancel", "--user=root")
            wait_for(lambda: not ask("squeue", "-h"), "the jobs' end")
