"""The model against a sum done by hand, and against counts that were really made."""

import pytest
from p7study.projection import Network, project


def timer(level, messages, volume, reductions):
    counts = {"messages": messages, "message_bytes": volume, "reductions": reductions}
    waits = {"halo": {"mean": 0.125}, "reduction": {"mean": 0.125}}
    return {
        "phase": "solve",
        "level": level,
        **waits,
        **{k: {"most": v} for k, v in counts.items()},
    }


def test_a_sum_by_hand():
    report = {"process_grid": [2, 2, 2], "computing_ranks": 8, "unknowns": 8000, "iterations": 10}
    report |= {"setup_seconds": 1, "solve_seconds": 2, "levels": [{"rows": 8000}, {"rows": 1000}]}
    report["timers"] = [timer(0, 30, 3000, 20), timer(1, 70, 1000, 0)]
    same, *_, largest = project(report, report, Network(1e-3, 1e4))
    assert (same.messages, same.bytes, same.reductions) == pytest.approx((100, 4000, 20))
    # Six faces for three, 26 neighbours for seven, and 512 times the unknowns: three more levels.
    messages = 60 + 4 * 260
    assert (largest.ranks, largest.unknowns, largest.messages) == (4096, 4096000, messages)
    assert largest.seconds == pytest.approx(2.5 + 1e-3 * (messages + 20 * 12) + 0.8)
    assert largest.efficiency == pytest.approx(2.5 / largest.seconds)


def test_two_ranks_foretell_the_bytes_of_eight(run):
    two, eight = (run("-p", 16, 16, 16, "--weak", "--backend=cpu", ranks=r).report for r in (2, 8))
    sent = sum(t["message_bytes"]["most"] for t in eight["timers"] if t["phase"] != "input")
    assert project(two, eight, Network(1, 1))[0].bytes == pytest.approx(sent, rel=0.3)
