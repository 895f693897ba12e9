"""Launches one program and keeps what it measured."""

import os
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from p7study.benchmark.card import sampling
from p7study.files import Json
from p7study.launch import launcher_words, run_logged
from p7study.report import CONVERGED, Outcome, judge, per_unknown, seconds


@dataclass(frozen=True)
class Launch:
    outcome: Outcome
    card_bytes: int | None


@dataclass(frozen=True)
class Bench:
    program: str
    launcher: str
    folder: Path
    minutes: int
    arguments: list[str]  # for every run of poisson7
    rounds: int
    ranks: int = 1
    on_gpu: bool = False
    env: dict[str, str] = field(default_factory=dict)

    def launch(self, name: str, words: list[str], read: Callable[[Path], Outcome]) -> Launch:
        """`read` turns the log into an outcome."""
        log = self.folder / f"{name}.log"
        command = [*launcher_words(self.launcher, self.ranks), *words]
        env = {**os.environ, "OMP_NUM_THREADS": "1", **self.env}
        with sampling(self.on_gpu) as samples:
            run_logged(command, log, env, self.minutes)
        return Launch(read(log), samples.peak_bytes())

    def solve(self, name: str, *words: str) -> Launch:
        report = self.folder / f"{name}.json"
        report.unlink(missing_ok=True)
        own = ["-r", str(self.rounds), "--no-fallback", "--json", str(report)]
        command = [self.program, *self.arguments, *own, *words]
        return self.launch(name, command, lambda log: judge(report, log, self.ranks))


def summarise(launches: list[Launch], unknowns: int) -> Json:
    """The warm time is that of the median round, each launch's first left out."""
    for launch in launches:
        if launch.outcome.status != CONVERGED:
            return {"status": launch.outcome.status, "message": launch.outcome.message}
    reports = [launch.outcome.report for launch in launches]
    rounds = sorted((r for one in reports for r in one["rounds"][1:] or one["rounds"]), key=seconds)
    warm = rounds[len(rounds) // 2]
    firsts = [seconds(one["rounds"][0]) for one in reports if one["rounds"][1:]]
    card = max(launch.card_bytes or 0 for launch in launches)
    arena = reports[0].get("memory", {}).get("peak_bytes")
    return {
        "status": CONVERGED,
        **{key: warm[key] for key in ("iterations", "setup_seconds", "solve_seconds")},
        "seconds": seconds(warm),
        "first_seconds": statistics.median(firsts) if firsts else None,
        "arena_bytes_per_unknown": arena and per_unknown(reports[0], arena),
        "card_bytes_per_unknown": card / unknowns if card else None,
    }
