"""The property tests that are written in C."""

import pytest
from harness import BUILD, TESTS, execute


@pytest.mark.parametrize("name", sorted(path.stem for path in TESTS.glob("unit/*.c")))
def test_unit(name):
    output = execute(BUILD / "tests/unit" / name).stdout
    if "# SKIP" in output:
        pytest.skip(output.split("# SKIP")[1].splitlines()[0])
    assert "\nok 1 " in output
