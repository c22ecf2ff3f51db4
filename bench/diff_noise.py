#!/usr/bin/env python3
"""Counts the changes that `memwhere diff` finds: among equal runs, and from those to fixed ones."""

import argparse
import itertools
import json
import subprocess
from collections.abc import Iterable
from typing import Any


def diffs(memwhere: str, pairs: Iterable[tuple[str, str]]) -> list[dict[str, Any]]:
    return [json.loads(subprocess.run([memwhere, "diff", "--format", "json", *pair], check=True,
                                      capture_output=True).stdout) for pair in pairs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memwhere", help="the memwhere command")
    parser.add_argument("profiles", nargs="+", help="of the same program and input")
    parser.add_argument("--fixed", nargs="+", default=[], help="profiles of the cured program")
    options = parser.parse_args()

    equal = diffs(options.memwhere, itertools.combinations(options.profiles, 2))
    alarms = sum(any(row["significant"] for row in [result["total"], *result["variables"]])
                 for result in equal)
    print(f"{alarms} of {len(equal)} pairs of equal runs have a significant row")
    if options.fixed:
        fixes = diffs(options.memwhere, itertools.product(options.profiles, options.fixed))
        found = sum(result["total"]["significant"] and result["total"]["change"] == "gained"
                    for result in fixes)
        print(f"{found} of {len(fixes)} pairs with the fix have a significant gain in total")


if __name__ == "__main__":
    main()
