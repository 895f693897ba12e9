"""What the transports job makes of reports that a faulty network would give."""

import pytest
from p7study.transports import judge

SOUND = {
    "status": "converged",
    "halos": {"path": "nccl"},
    "error_l2": 5e-4,
    "residual_history": [1, 1e-12],
    "solve_seconds": 1,
}
REFUSED = {"status": "bad_input", "message": "--halos nccl cannot be used"}


@pytest.mark.parametrize(
    ("report", "verdict"),
    [
        (SOUND, "passed"),
        (REFUSED, "skipped"),
        ({}, "FAILED"),
        ({**REFUSED, "message": "P7_EXPECTED_RANKS is 8"}, "FAILED"),
        ({**SOUND, "error_l2": 5.01e-4}, "FAILED"),
        ({**SOUND, "residual_history": [1, 1.000001e-12]}, "FAILED"),
    ],
)
def test_only_the_same_answer_passes(report, verdict):
    assert judge(report, "nccl", SOUND, SOUND).startswith(verdict)
