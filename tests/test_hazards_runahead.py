"""Run-ahead reads what the program is about to read, and the program cannot tell."""

import pytest
from test_hazards_common import survives, unharmed

SOURCE = "hazard_runahead.c"


@pytest.mark.parametrize("scenario", [
    "guard_pages", "guard_pages_with_faults_blocked", "replaced_by_other_thread",
    "unmapped_by_other_thread", "truncated_file", "untouched_pages", "user_faults",
    "own_fault_handler", "resuming_fault_handler"])
def test_run_ahead_is_invisible(program, clock, scenario):
    assert unharmed(clock, program(SOURCE), scenario)["access_samples"] > 0


def test_fault_handler_that_we_cannot_see_gets_no_fault_of_ours(program, clock):
    result = survives(clock, program(SOURCE), "own_fault_handler_by_system_call")
    assert result["lost_samples"] == 0 or "fault handler" in " ".join(result["warnings"])
