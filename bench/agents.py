#!/usr/bin/env python3
"""Prints each agent's CPU time and bytes in `memwhere-mpi advise`, as ranks and agents grow.

The jobs are made up from the given processes' files. CPU time is net of starting MPI. The bytes
come from a second run, in which memwhere times the agents' own MPI calls.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

# Runs an agent, and leaves the shell's account of its CPU time in a file named after its rank.
TIMED = '"$@" >/dev/null; times > "$0/${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"'


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          capture_output=True).stdout


def cpu_seconds(launcher: list[str], agents: int, *command: object) -> list[float]:
    def of_children(path: Path) -> float:
        times = [time.rstrip("s").split("m") for time in path.read_text().split()[2:]]
        return sum(60 * int(minutes) + float(seconds) for minutes, seconds in times)

    with tempfile.TemporaryDirectory() as scratch:
        output(*launcher, "-n", agents, "bash", "-c", TIMED, scratch, *command)
        return [of_children(Path(scratch) / str(agent)) for agent in range(agents)]


def traffic(build: Path, launcher: list[str], agents: int, job: Path) -> list[tuple[int, int]]:
    def of_agent(path: Path) -> tuple[int, int]:
        calls = json.loads(output(build / "memwhere", "report", "--format", "json", path))
        return (sum(call["bytes_sent"] for call in calls["mpi_calls"]),
                sum(call["bytes_received"] for call in calls["mpi_calls"]))

    profile = job.with_suffix(".profile")
    output(*launcher, "-n", agents, build / "memwhere", "run", "--mpi", "-o", profile,
           build / "memwhere-mpi", "advise", job)
    return [of_agent(profile / f"rank-{agent}.mwp") for agent in range(agents)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("models", type=Path, nargs="+", metavar="FILE.mwp")
    parser.add_argument("--ranks-per-agent", type=int, default=250)
    parser.add_argument("--agents", default="1,2,4,8,16")
    parser.add_argument("--launcher", default="mpirun --allow-run-as-root --oversubscribe")
    options = parser.parse_args()
    build, launcher = options.build.resolve(), shlex.split(options.launcher)

    print("| Ranks | Agents | Agent | CPU ms | kB sent | kB received |\n|---|---|---|---|---|---|")
    for agents in map(int, options.agents.split(",")):
        ranks = agents * options.ranks_per_agent
        with tempfile.TemporaryDirectory() as scratch:
            job = Path(scratch) / "job"
            output(build / "bench" / "ranks", "make", job, ranks, *options.models)
            start = statistics.median(
                cpu_seconds(launcher, agents, build / "memwhere-mpi", "--version"))
            times = cpu_seconds(launcher, agents, build / "memwhere-mpi", "advise", job)
            for agent, (sent, received) in enumerate(traffic(build, launcher, agents, job)):
                print(f"| {ranks} | {agents} | {agent} | {1000 * (times[agent] - start):.0f} "
                      f"| {sent / 1000:.1f} | {received / 1000:.1f} |", flush=True)


if __name__ == "__main__":
    main()
