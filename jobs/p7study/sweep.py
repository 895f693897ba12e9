"""Carries out the runs that have no result yet, and shows the progress."""

from p7study.report import CONVERGED, FAILED, Outcome, seconds
from p7study.runners import Runner
from p7study.study import Run

# These say more about the moment than about the point.
UNSETTLED = (FAILED, "error", "stopped")


def remaining(repeats: list[Run], retry: bool) -> list[Run]:
    """A point's runs that are still to do. One that did not converge is not repeated."""
    for run in repeats:
        outcome = run.outcome()
        if outcome and outcome.status != CONVERGED:
            if not retry and outcome.status not in UNSETTLED:
                return []
            run.forget()
    return [run for run in repeats if not run.outcome()]


def describe(outcome: Outcome) -> str:
    if outcome.status != CONVERGED:
        return f"{outcome.status}: {outcome.message}"
    report = outcome.report
    largest = f"n = {report['find_max']['n']}, " if report["find_max"]["n"] else ""
    return f"{largest}{seconds(report):.4g} s, {report['iterations']} iterations"


def sweep(points: list[list[Run]], runner: Runner, retry: bool) -> None:
    """Points take turns, so that a slow spell of the machine does not fall on one alone."""
    waiting = [runs for repeats in points if (runs := remaining(repeats, retry))]
    total = sum(map(len, points))
    done = total - sum(map(len, waiting))
    if done:
        print(f"{done} of {total} runs are settled already", flush=True)
    started: dict[Run, list[Run]] = {}
    while waiting or started:
        while waiting and len(started) < runner.width:
            run, *later = waiting.pop(0)
            print(f"[{done}/{total}] {run.title} ...", flush=True)
            runner.start(run)
            started[run] = later
        for run in runner.wait(list(started)):
            later, outcome = started.pop(run), run.conclude()
            done += 1 if outcome.status == CONVERGED else 1 + len(later)
            if later and outcome.status == CONVERGED:
                waiting.append(later)
            print(f"[{done}/{total}] {run.title}: {describe(outcome)}", flush=True)
