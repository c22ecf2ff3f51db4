#!/usr/bin/python3
"""How often each example's pattern is found, in the example and in its innocent twin.

Usage: bench/patterns.py BUILD_DIRECTORY [RUNS], after `make examples`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# What the variable with the most stall must show. No variable of the twin may.
CAUSES: dict[str, dict[str, object]] = {
    "array_of_structs": {"pattern": "strided", "stride_bytes": 256},
    "column_walk": {"pattern": "strided", "stride_bytes": 8192},
    "linked_list": {"pattern": "chase"},
    "power_of_two": {"stride_collides": True, "stride_bytes": 4096},
    "random_gather": {"pattern": "random"},
}


def variables_of(build: Path, example: str, version: str) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        profile = Path(scratch) / "profile"
        subprocess.run([build / "memwhere", "run", "-q", "-o", profile,
                        build / "examples" / example, version],
                       stdout=subprocess.DEVNULL, check=True)
        return list(json.loads(subprocess.check_output(
            [build / "memwhere", "report", "--format", "json", profile]))["variables"])


def main() -> int:
    build, runs = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 20
    has_failed = False
    for example, cause in CAUSES.items():
        key, value = next(iter(cause.items()))
        found = sum(cause.items() <= variables_of(build, example, "slow")[0].items()
                    for _ in range(runs))
        in_twin = sum(any(variable[key] == value
                          for variable in variables_of(build, example, "fixed"))
                      for _ in range(runs))
        print(f"{example:18} found {found} of {runs}; in the twin {in_twin}", flush=True)
        has_failed |= found < 0.95 * runs or in_twin > 0
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
