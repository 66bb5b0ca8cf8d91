"""A one-node Slurm on loopback, with its own key, configuration and state in one folder.

Its two GPUs are pseudo-terminals, since any character device will do for Slurm. It hands them out
as it would real ones, by CUDA_VISIBLE_DEVICES.
"""

import getpass
import os
import shutil
import socket
import subprocess

from client import TIMEOUT, eventually

SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin"
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "scancel", "scontrol", "sinfo", "squeue")

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:2
PartitionName=gpu Nodes=node Default=YES
"""


def missing_programs():
    return [name for name in PROGRAMS if not shutil.which(name, path=SEARCH_PATH)]


def host_is_loopback():
    """Slurm's daemons can be told to listen on the host name's address, but not on any other."""
    try:
        return socket.gethostbyname(socket.gethostname()) == "127.0.0.1"
    except OSError:
        return False


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return {"controller_port": a.getsockname()[1], "node_port": b.getsockname()[1]}


class Cluster:
    def __init__(self, folder):
        self.folder, self.daemons = folder, []
        self.terminals = [os.openpty() for _ in range(2)]
        # The tests may themselves be running in a job of a real cluster.
        theirs = ("SLURM", "SBATCH", "SCANCEL", "SQUEUE", "SINFO", "CUDA_VISIBLE_DEVICES")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(theirs)}
        self.env |= {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": SEARCH_PATH}

    def start(self):
        folder, host = self.folder, socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(folder=folder, host=host, user=getpass.getuser(), **free_ports())
        )
        for i, (_, terminal) in enumerate(self.terminals):
            (folder / f"gpu{i}").symlink_to(os.ttyname(terminal))
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-1] Flags=nvidia_gpu_env\n")
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        for name in ("state", "spool"):
            (folder / name).mkdir()

        files = (f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed"))
        self._daemon("munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        self.wait_until((folder / "munge.socket").exists)
        self._daemon("slurmctld", "-D")
        self._daemon("slurmd", "-D", "-N", "node")
        self.wait_until(lambda: self.run("sinfo", "--noheader", "--format=%T") == "idle")

    def stop(self):
        try:
            if len(self.daemons) == 3 and self._running():
                self.run("scancel", "--partition=gpu")
                self.wait_for_jobs()
        finally:
            for daemon in reversed(self.daemons):
                daemon.terminate()
                daemon.wait(TIMEOUT)
            for ends in self.terminals:
                for end in ends:
                    os.close(end)

    def run(self, *command, cwd=None, **variables):
        env = self.env | variables
        return subprocess.check_output(
            command, cwd=cwd, env=env, text=True, timeout=TIMEOUT
        ).strip()

    def wait_for_jobs(self):
        self.wait_until(lambda: not self.run("squeue", "--noheader"))

    def wait_until(self, condition):
        def holds():
            assert self._running(), (self.folder / "daemons.log").read_text()
            return condition()

        eventually(holds, TIMEOUT)

    def _running(self):
        return all(daemon.poll() is None for daemon in self.daemons)

    def _daemon(self, *command):
        with (self.folder / "daemons.log").open("a") as log:
            self.daemons.append(subprocess.Popen(command, env=self.env, stdout=log, stderr=log))
