"""Carries out the runs that have no result yet, and shows the progress."""

import time

from p7study.progress import progress, seconds_left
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
    to_do = {point: remaining(repeats, retry) for point, repeats in enumerate(points)}
    waiting = [point for point, runs in to_do.items() if runs]
    total = sum(map(len, points))
    if settled := total - sum(map(len, to_do.values())):
        print(f"{settled} of {total} runs are settled already", flush=True)
    started: dict[Run, tuple[int, float]] = {}
    took: dict[int, float] = {}
    with progress(total) as show:

        def tell(news: str) -> None:
            counts = {point: len(runs) for point, runs in to_do.items()}
            show(total - sum(counts.values()), news, seconds_left(counts, took, runner.width))

        while waiting or started:
            while waiting and len(started) < runner.width:
                run = to_do[point := waiting.pop(0)][0]
                tell(f"{run.title} ...")
                started[run] = point, time.monotonic()
                runner.start(run)
            for run in runner.wait(list(started)):
                (point, begun), outcome = started.pop(run), run.conclude()
                took[point] = time.monotonic() - begun
                to_do[point] = to_do[point][1:] if outcome.status == CONVERGED else []
                if to_do[point]:
                    waiting.append(point)
                tell(f"{run.title}: {describe(outcome)}")
