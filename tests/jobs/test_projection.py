"""The model against a sum done by hand, and against counts that were really made."""

import math

import pytest
from p7study.benchmark import scaling
from p7study.projection import Link, Network, project

SLOW, FAST = Link(1e-3, 1e4), Link(1e-4, 1e5)


def timer(level, exchanges, volume, reductions):
    counts = {"exchanges": exchanges, "messages": 3 * exchanges}
    counts |= {"message_bytes": volume, "reductions": reductions}
    waits = {"halo": {"mean": 0.125}, "reduction": {"mean": 0.125}}
    return {
        "phase": "solve",
        "level": level,
        **waits,
        **{k: {"most": v} for k, v in counts.items()},
    }


def made_up(side, unknowns, iterations, config):
    """An iteration has 3 + 7 exchanges, 600 bytes and 2 sums; a level has an eighth of the rows."""
    report = {"process_grid": [side] * 3, "computing_ranks": side**3, "unknowns": unknowns}
    report |= {"iterations": iterations, "setup_seconds": 1, "solve_seconds": 2, "config": config}
    report["levels"] = [{"rows": unknowns}, {"rows": unknowns / 8}]
    counts = [(3, 450, 2), (7, 150, 0)]
    report["timers"] = [timer(k, *(iterations * n for n in counts[k])) for k in (0, 1)]
    return report


@pytest.mark.parametrize("counts_exchanges", [True, False], ids=["today", "0.1.0"])
def test_a_run_of_eight_ranks_by_hand(counts_exchanges):
    report = made_up(2, 8000, 10, {"bc": "dirichlet"})
    for row in [] if counts_exchanges else report["timers"]:
        del row["exchanges"]
    same, *_, largest = project(report, report, Network(SLOW, FAST, 1))
    assert (same.exchanges, same.bytes, same.reductions) == pytest.approx((100, 6000, 20))
    # Six faces for three, and 512 times the unknowns: three more levels of 70 exchanges.
    assert (largest.ranks, largest.unknowns, largest.exchanges) == (4096, 4096000, 310)
    assert largest.seconds == pytest.approx(2.5 + 1e-3 * (300 + (10 + 20) * 12) + 1.2)
    assert largest.efficiency == pytest.approx(2.5 / largest.seconds)


def from_self_halos(network):
    """80³ takes 2.4 s without --self-halos. The smaller boxes converge in half the iterations."""
    boxes = [
        made_up(1, edge**3, 10 if edge == 80 else 5, {"bc": "periodic", "self-halos": True})
        for edge in (80, 40, 20, 10)
    ]
    rows = [
        box | {"setup_seconds": seconds, "solve_seconds": 2 * seconds}
        for box, seconds in zip(boxes, (1, 0.1, 0.02, 0.01), strict=True)
    ]
    return scaling.project({"seconds": 2.4}, list(zip(rows, boxes, strict=True)), network)


def test_weak_and_strong_scaling_by_hand():
    model = from_self_halos(Network(SLOW, FAST, 8))
    # A face takes 1000 bytes. 8 ranks share a node, and have one more level.
    one_node = 1e-4 * (160 + 30 * 3) + 0.06
    # Of 64 ranks a node holds two rows of four, so three faces stay in it; of 512, one row.
    eight_nodes = 1e-3 * 230 + 30 * (3e-4 + 3e-3) + 0.03 + 0.3
    many_nodes = 1e-3 * 300 + 30 * (3e-4 + 6e-3) + 0.02 + 0.4
    weak = [3 + one_node, 3 + eight_nodes, 3 + many_nodes]
    strong = [0.5 + one_node, 0.1 + eight_nodes, 0.05 + many_nodes]
    assert [point["seconds"] for point in model["weak"][:3]] == pytest.approx(weak)
    assert [point["seconds"] for point in model["strong"]] == pytest.approx(strong)
    assert model["weak"][2]["efficiency"] == pytest.approx(2.4 / weak[2])
    assert model["strong"][2]["efficiency"] == pytest.approx(2.4 / 512 / strong[2])
    assert {point["unknowns"] for point in model["strong"]} == {80**3}


def test_nodes_matter_only_if_their_links_differ():
    def seconds(within, gpus):
        return [point["seconds"] for point in from_self_halos(Network(SLOW, within, gpus))["weak"]]

    for gpus in (2, 3, 4, 6, 8, 72, 5000):
        assert seconds(SLOW, gpus) == pytest.approx(seconds(FAST, 1))
        assert all(a < b for a, b in zip(seconds(FAST, gpus), seconds(FAST, 1), strict=True))


@pytest.mark.parametrize("precond", ["amg", "structured"])
def test_the_timers_hold_the_exchanges_of_the_iterations(run, precond):
    report = run("-p", 24, 24, 24, "--bc=periodic", "--self-halos", "--precond", precond).report
    solve = [timer for timer in report["timers"] if timer["phase"] == "solve"]
    counted = sum(timer[key]["most"] for timer in solve for key in ("exchanges", "reductions"))
    within = report["communication"]["exchanges_per_iteration"] * report["iterations"]
    assert math.floor(within) <= counted <= 1.6 * within  # the first and last residuals add some


def test_two_ranks_foretell_the_bytes_of_eight(run):
    """Boxes of this size send mostly the level that every rank holds, which no face carries."""
    line = ("-p", 16, 16, 16, "--weak", "--backend=cpu", "--selector=mis2")
    two, eight = (run(*line, ranks=r).report for r in (2, 8))
    sent = sum(t["message_bytes"]["most"] for t in eight["timers"] if t["phase"] != "input")
    assert project(two, eight, Network(SLOW, FAST, 4))[0].bytes == pytest.approx(sent, rel=0.3)
