"""A real Slurm of one node, on loopback."""

import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

PROGRAMS = ("slurmctld", "slurmd", "munged", "mungekey", "sbatch")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return found


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


@contextmanager
def slurm(folder):
    """SLURM_CONF must already name folder/slurm.conf."""
    host = socket.gethostname().split(".")[0]
    (folder / "slurm.conf").write_text(
        f"""ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={free_port()}
SlurmdPort={free_port()}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock,cred_expire=5
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 State=UNKNOWN
PartitionName=test Nodes=ALL Default=YES State=UP
"""
    )
    for name in ("state", "spool"):
        (folder / name).mkdir()
    subprocess.run(["mungekey", "-c", "-k", folder / "key"], check=True)
    files = {"key-file": "key", "socket": "munge.sock", "pid-file": "munged.pid", "seed-file": "seed"}
    munged = ["munged", "-F", "-f", *(f"--{option}={folder / name}" for option, name in files.items())]
    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        for command in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemon = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(daemon.terminate)
            until((folder / "munge.sock").exists)
        until(lambda: "idle" in ask("sinfo"))
        stack.callback(ask, "scancel", f"--user={os.getuid()}")
        yield
