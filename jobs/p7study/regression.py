"""The rates of a new study against those of an old one, point by point."""

from dataclasses import dataclass

from p7study.launch import split_words
from p7study.results import Result, collect
from p7study.study import Point, Study, changed_input, size_words

SLOWER, MISSING = "SLOWER", "MISSING"


@dataclass(frozen=True)
class Change:
    """A point, and its result in each of the studies that plans it."""

    point: Point
    old: Result | None
    new: Result | None

    @property
    def has_baseline(self) -> bool:
        return bool(self.old and self.old.solved)

    @property
    def ratio(self) -> float | None:
        if self.old and self.new and self.old.solved and self.new.solved:
            return self.new.rate / self.old.rate
        return None

    def verdict(self, least_ratio: float) -> str:
        if not self.has_baseline:
            return "no baseline"
        if self.ratio is None:
            return MISSING
        return SLOWER if self.ratio < least_ratio else "ok"


def by_meaning(study: Study) -> dict[object, Result]:
    """`64` and `64x64x64` are one size, and the spacing of a setting does not count."""
    return {
        (*split_words(r.point.setting), *size_words(r.point.size), r.point.ranks): r
        for curve in collect([study])
        for r in curve.results
    }


def changes(old: Study, new: Study) -> list[Change]:
    before, after = by_meaning(old), by_meaning(new)
    return [Change(r.point, before.get(k), after.get(k)) for k, r in (before | after).items()]


def rate_cells(result: Result | None) -> list[str]:
    if not result or not result.solved:
        return [result.verdict.status if result else "not planned", ""]
    rates = [rate / 1e6 for rate in result.rates]
    spread = f"{min(rates):.4g} to {max(rates):.4g} in {len(rates)} runs" if rates[1:] else "1 run"
    return [f"{result.rate / 1e6:.4g}", spread]


def caveats(old: Study, new: Study) -> list[str]:
    """What, besides the machine and the build, may have changed the rates."""
    differ = {
        "The studies have different options after --.": old.plan.arguments != new.plan.arguments,
        "The studies have different --rounds.": old.plan.rounds != new.plan.rounds,
        "The studies read different input files.": changed_input(old.inputs, new.inputs),
    }
    return [text for text, holds in differ.items() if holds]


@dataclass(frozen=True)
class Comparison:
    changes: list[Change]
    caveats: list[str]
    least_ratio: float | None

    @property
    def failures(self) -> int:
        least = self.least_ratio
        return sum(c.verdict(least) in (SLOWER, MISSING) for c in self.changes) if least else 0

    def summary(self) -> list[str]:
        lines = ["Rates are million unknowns per second of the median run.", *self.caveats]
        if self.least_ratio:
            count = sum(change.has_baseline for change in self.changes)
            lines.append(
                f"{'FAILED' if self.failures else 'PASSED'}: {self.failures} of {count} points "
                f"are missing or below {self.least_ratio:g} times the old rate."
            )
        return lines

    def table(self) -> list[list[str]]:
        rows = [["Point", "Old rate", "Old spread", "New rate", "New spread", "New / old", ""]]
        for c in self.changes:
            ratio = "" if c.ratio is None else f"{c.ratio:.3f}"
            verdict = c.verdict(self.least_ratio) if self.least_ratio else ""
            rows.append([str(c.point), *rate_cells(c.old), *rate_cells(c.new), ratio, verdict])
        return rows

    def __str__(self) -> str:
        rows = self.table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(lines + self.summary())
