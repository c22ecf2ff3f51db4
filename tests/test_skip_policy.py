"""The plugin that makes unexpected skips fail."""

import sys
from pathlib import Path

import pytest
from harness import TESTS, execute


@pytest.mark.parametrize("source, strict_setting, is_rejected", [
    ("def test_a(): pytest.skip('gdb is not installed')", "1", True),
    ("pytest.importorskip('absent_module')", "1", True),
    ("def test_a(): pytest.skip('gdb is not installed')", "", False),
    ("def test_a(): pytest.skip('this processor has no avx512f')", "1", False)])
def test_only_a_machine_limit_may_skip(source, strict_setting, is_rejected):
    Path("test_example.py").write_text(f"import pytest\n{source}\n")
    result = execute(sys.executable, "-B", "-m", "pytest", "-p", "skip_policy", status=None,
                     env={"PYTHONPATH": str(TESTS), "MEMWHERE_STRICT_SKIPS": strict_setting})
    assert ("unexpected skip" in result.stdout) == is_rejected, result.stdout
    assert (result.returncode != 0) == is_rejected
