"""Jobs on a real two-node Slurm cluster, which all tests here share."""

import shutil
from pathlib import Path

import pytest
from harness import allocated_at, label_of, memwhere, report
from slurm_cluster import start_cluster, wait_until

BLOCK = label_of("mpi_ranks.c", "block")
# SLURM_MPI_TYPE overrides MpiDefault in every srun, also in one that an mpirun starts.
MPI_TYPES = ["none", "pmi2", "pmix"]


@pytest.fixture(scope="module")
def cluster():
    with start_cluster() as running_cluster:
        yield running_cluster


@pytest.fixture(scope="module")
def build_application(program, cluster):
    def build(mpi):
        if not shutil.which(f"mpicc.{mpi}"):
            pytest.skip(f"mpicc.{mpi} is not installed")
        return program("mpi_ranks.c", compiler=f"mpicc.{mpi}")

    return build


def submit_endless_job(cluster, application, directory, options=""):
    """Returns the job ID once every rank has written a snapshot after its allocations."""
    job_id = cluster.submit_job(
        f"srun --mpi=pmi2 memwhere run {options} -o profile {application} stop", directory)
    log = Path(directory, "job.log")
    wait_until(lambda: log.exists() and "size 4" in log.read_text())
    paths = [Path(directory, f"profile/rank-{rank}.mwp") for rank in range(4)]
    old_times = {path: path.stat().st_mtime_ns for path in paths}
    wait_until(lambda: all(path.stat().st_mtime_ns != old_times[path] for path in paths))
    return job_id


@pytest.fixture(scope="module", autouse=True)
def expiring_job(cluster, build_application, tmp_path_factory):
    """slurmctld checks time limits every 30 s, so this job runs alongside the other tests."""
    directory = tmp_path_factory.mktemp("time_limit")
    job_id = submit_endless_job(cluster, build_application("mpich"), directory)
    cluster.execute("scontrol", "update", f"JobId={job_id}", "EndTime=now+2")
    return job_id, directory


def list_profiles(directory):
    return sorted(path.name for path in Path(directory).glob("*.mwp"))


def assert_has_mpi_ranks(directory, is_complete=True):
    """Rank R of MPI_COMM_WORLD allocates R + 1 blocks."""
    result = report(directory)
    assert (result["ranks"], result["complete"]) == (4, is_complete), result["warnings"]
    assert [allocated_at(report(f"{directory}/rank-{rank}.mwp"), BLOCK)["allocations"]
            for rank in range(4)] == [1, 2, 3, 4]


def test_srun_and_merge_as_documented(cluster, build_application):
    output = cluster.run_job(f"""
        export SLURM_MPI_TYPE=pmix
        srun memwhere run -o "profile-$SLURM_JOB_ID" {build_application("openmpi")}
        srun memwhere-mpi merge -o solver.mwdb "profile-$SLURM_JOB_ID" """)
    assert "size 4" in output
    (directory,) = Path().glob("profile-*")
    assert_has_mpi_ranks(directory)
    memwhere("merge", "-o", "serial.mwdb", directory)
    assert Path("solver.mwdb").read_bytes() == Path("serial.mwdb").read_bytes()


@pytest.mark.parametrize("mpi_type", MPI_TYPES)
@pytest.mark.parametrize("mpi, launcher", [("openmpi", "mpirun.openmpi"),
                                           ("mpich", "mpiexec.mpich")])
def test_mpirun_in_an_allocation(cluster, build_application, mpi, launcher, mpi_type):
    output = cluster.run_job(f"""
        export SLURM_MPI_TYPE={mpi_type}
        {launcher} -n 4 memwhere run -o profile {build_application(mpi)}""")
    assert "size 4" in output and "memwhere" not in output
    assert_has_mpi_ranks("profile")


@pytest.mark.parametrize("launcher", [
    "srun --mpi=none", "srun --mpi=pmi2", "srun --mpi=pmix", "mpirun.openmpi -n 4",
    "SLURM_MPI_TYPE=pmi2 mpiexec.mpich -pmi-port -n 4"])
def test_second_job_moves_to_another_directory(cluster, launcher):
    # The second job has ranks that the first lacks, so only its key can tell them apart.
    output = cluster.run_job(f"""
        {launcher} memwhere run --ranks 0-1 -o profile true
        {launcher} memwhere run -o profile true""")
    assert output == "memwhere: profile holds an earlier run; the profile goes to profile-2\n"
    assert list_profiles("profile") == ["rank-0.mwp", "rank-1.mwp"]
    assert list_profiles("profile-2") == [f"rank-{rank}.mwp" for rank in range(4)]


@pytest.mark.parametrize("outer_launcher", ["mpirun.openmpi -n 1", "mpiexec.mpich -n 1"])
def test_srun_inside_mpirun(cluster, outer_launcher):
    cluster.run_job(f"{outer_launcher} srun --overlap -N 2 -n 4 "
                    "sh -c 'memwhere run -o profile true; exit $?'")
    assert list_profiles("profile") == [f"rank-{rank}.mwp" for rank in range(4)]
    assert report("profile")["complete"]


@pytest.mark.parametrize("mpi, launcher", [("openmpi", "mpirun.openmpi"),
                                           ("mpich", "mpiexec.mpich")])
def test_run_around_mpirun(cluster, build_application, mpi, launcher):
    output = cluster.run_job(f"""
        export SLURM_MPI_TYPE=pmix
        memwhere run -o profile {launcher} -n 4 {build_application(mpi)}""")
    assert "size 4" in output and "Next: memwhere" in output
    result = report("profile")
    assert result["ranks"] == 4 and allocated_at(result, BLOCK)["allocations"] == 10
    # The daemons are Slurm tasks, but no ranks. Only a rank's own file lacks the other ranks.
    assert sum("of 4 ranks" in " ".join(report(path)["warnings"])
               for path in Path("profile").glob("*.mwp")) == 4


def run_on_terminal(cluster, command):
    cluster.execute("script", "--quiet", "--return", "--command", command, "/dev/null",
                    input="")


@pytest.mark.parametrize("mpi_type", ["none", "pmix"])
def test_pty_shell_is_no_rank_but_its_steps_have_ranks(cluster, mpi_type):
    Path("commands").write_text("""
        memwhere run -o serial true
        output=$(memwhere run -o substituted true)
        srun --overlap memwhere run -o step true
        sbatch --parsable -n 1 --wrap 'memwhere run -o batch true' >job_id
        touch done""")
    # Only task 0 gets the terminal.
    Path("task").write_text("""#!/bin/sh
        [ $SLURM_PROCID = 0 ] || until [ -e done ]; do sleep 0.1; done
        [ $SLURM_PROCID != 0 ] || exec bash --norc -ic '. ./commands; exit'""")
    Path("task").chmod(0o755)
    run_on_terminal(cluster, f"srun --mpi={mpi_type} -N 2 -n 2 --pty ./task")
    assert cluster.wait_for_job(Path("job_id").read_text().strip()) == "COMPLETED"
    for directory in "serial", "substituted", "batch":
        assert list_profiles(directory) == ["main.mwp"], directory
    assert list_profiles("step") == ["rank-0.mwp", "rank-1.mwp"]


def test_program_under_srun_pty_has_ranks(cluster):
    run_on_terminal(cluster, "srun -N 2 -n 2 --pty "
                    "sh -c 'memwhere run -o profile true; until [ -s profile/rank-1.mwp ]; "
                    "do sleep 0.1; done'")
    assert list_profiles("profile") == ["rank-0.mwp", "rank-1.mwp"]


def test_ctl_reaches_both_nodes(cluster, build_application):
    job_id = submit_endless_job(cluster, build_application("mpich"), ".", "--control")
    # From outside the cluster's namespaces, as from a login node.
    assert memwhere("ctl", "profile", "flush").stdout == "Applied on ranks 0-3\n"
    assert report("profile")["ranks"] == 4
    Path("stop").touch()
    assert cluster.wait_for_job(job_id) == "COMPLETED"
    assert_has_mpi_ranks("profile")


def test_scancel_keeps_the_profile(cluster, build_application):
    job_id = submit_endless_job(cluster, build_application("mpich"), ".")
    cluster.execute("scancel", job_id)
    assert cluster.wait_for_job(job_id) == "CANCELLED"
    assert_has_mpi_ranks("profile", is_complete=False)


def test_time_limit_keeps_the_profile(cluster, expiring_job):
    job_id, directory = expiring_job
    assert cluster.wait_for_job(job_id) == "TIMEOUT"
    assert_has_mpi_ranks(directory / "profile", is_complete=False)
