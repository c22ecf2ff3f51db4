"""A real two-node Slurm cluster, in private namespaces whose only network is loopback."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from harness import BUILD, TESTS, execute

UNSHARE = ["unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
REQUIRED_PROGRAMS = ["ip", "munged", "nsenter", "sbatch", "slurmctld", "slurmd", "unshare"]
TIMEOUT_SECONDS = 120
JOB_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # Open MPI skips loopback by default, and the nodes would share its shared-memory files.
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
}


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"timeout after {TIMEOUT_SECONDS} s"
        time.sleep(0.05)


class Cluster:
    def __init__(self, unshare_pid, state_directory):
        self.namespace_options = [
            f"--{option}=/proc/{unshare_pid}/ns/{name}" for option, name in
            [("net", "net"), ("uts", "uts"), ("mount", "mnt"), ("pid", "pid_for_children")]]
        self.environment = {**JOB_ENVIRONMENT, "SLURM_CONF": f"{state_directory}/slurm.conf",
                            "PATH": f"{BUILD}:{os.environ['PATH']}"}

    def execute(self, *command, directory=".", **options):
        """Runs a command on node0, outside any allocation."""
        return execute("nsenter", *self.namespace_options, "env", "-C", Path(directory).resolve(),
                       *command, env=self.environment, **options)

    def submit_job(self, script, directory="."):
        """Submits a script for 4 tasks on 2 nodes, which writes job.log. Returns the job ID."""
        Path(directory, "job.sh").write_text(f"#!/bin/bash\nset -e\n{script}\n")
        return self.execute("sbatch", "--parsable", "--nodes=2", "--ntasks=4", "--time=10",
                            "--output=job.log", "job.sh", directory=directory).stdout.strip()

    def wait_for_job(self, job_id):
        """Returns the job's final state."""
        wait_until(lambda: job_id not in self.execute("squeue", "-h", "-o", "%i").stdout.split())
        description = self.execute("scontrol", "show", "job", job_id).stdout
        return re.search(r"JobState=(\w+)", description)[1]

    def run_job(self, script):
        """Runs a script that must succeed, and returns its output."""
        state = self.wait_for_job(self.submit_job(script))
        output = Path("job.log").read_text()
        assert state == "COMPLETED", output
        return output


@contextlib.contextmanager
def start_cluster():
    if os.geteuid() != 0:
        pytest.skip("the Slurm daemons need root")
    for name in REQUIRED_PROGRAMS:
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed; run scripts/install-deps --tests")
    if (result := execute(*UNSHARE, "true", status=None)).returncode != 0:
        pytest.skip(f"Slurm needs private namespaces: {result.stderr.strip()}")

    # Not under pytest's directory, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as state_directory, subprocess.Popen(
            [*UNSHARE, TESTS / "tools/slurm-cluster", state_directory], text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        yield Cluster(process.pid, state_directory)
