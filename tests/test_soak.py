"""A short soak; bench/soak.py makes the long one."""

from pathlib import Path

from harness import MEMWHERE, TESTS, execute

BENCH = TESTS.parent / "bench"


def test_ordinary_programs_are_unharmed():
    result = execute(BENCH / "soak.py", "--runs", 54, MEMWHERE, BENCH / "soak-commands.txt",
                     status=None)
    assert result.stdout.endswith(" 0 with trouble\n") and result.returncode == 0, result


def test_soak_notices_a_change():
    Path("commands").write_text('echo "$MEMWHERE_RATE"\n')
    result = execute(BENCH / "soak.py", "--runs", 1, MEMWHERE, "commands", status=1)
    assert result.stdout.endswith(" 1 with trouble\n")
