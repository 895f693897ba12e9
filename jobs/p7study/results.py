"""A study's outcomes as points and curves."""

from dataclasses import dataclass
from functools import cached_property

from p7study.files import Json
from p7study.report import CONVERGED, Outcome, rate, seconds
from p7study.study import GIVEN, Point, Study, size_label


@dataclass(frozen=True)
class Result:
    point: Point
    outcomes: list[Outcome]

    @cached_property
    def verdict(self) -> Outcome:
        """The run that did not converge, else the one of median time (the slower of two)."""
        for outcome in self.outcomes:
            if outcome.status != CONVERGED:
                return outcome
        if not self.outcomes:
            return Outcome("not_run", "")
        return sorted(self.outcomes, key=lambda o: seconds(o.report))[len(self.outcomes) // 2]

    @property
    def report(self) -> Json:
        return self.verdict.report

    @property
    def solved(self) -> bool:
        return self.verdict.status == CONVERGED

    @property
    def times(self) -> list[float]:
        return [seconds(outcome.report) for outcome in self.outcomes]

    @property
    def rate(self) -> float:
        return rate(self.report)

    @property
    def rates(self) -> list[float]:
        return [rate(outcome.report) for outcome in self.outcomes]


@dataclass(frozen=True)
class Curve:
    """Results that differ in their ranks alone, or in a size or memory study in their size."""

    study: Study
    label: str
    results: list[Result]

    @property
    def over_ranks(self) -> bool:
        return self.study.plan.kind in ("strong", "weak")

    def x(self, result: Result) -> int:
        return result.point.ranks if self.over_ranks else int(result.report["unknowns"])

    @cached_property
    def solved(self) -> list[Result]:
        return sorted((result for result in self.results if result.solved), key=self.x)

    def ideal_rate(self, result: Result) -> float:
        """The rate of the fewest ranks, in proportion; over sizes, the best rate."""
        if not self.over_ranks:
            return max(other.rate for other in self.solved)
        return self.solved[0].rate * result.point.ranks / self.solved[0].point.ranks

    def speedup(self, result: Result) -> float:
        return result.rate / self.solved[0].rate

    def efficiency(self, result: Result) -> float:
        return result.rate / self.ideal_rate(result)


def curve_label(study: Study, point: Point) -> str:
    if study.plan.kind in ("size", "memory"):
        return f"{point.setting_label}, {point.ranks} rank" + "s" * (point.ranks > 1)
    if point.size == GIVEN:
        return point.setting_label
    each = " per rank" if study.plan.kind == "weak" else ""
    return f"{point.setting_label}, {size_label(point.size)}{each}"


def collect(studies: list[Study]) -> list[Curve]:
    curves = []
    for study in studies:
        groups: dict[tuple[str, str], list[Result]] = {}
        for point in study.points():
            key = (point.setting, curve_label(study, point))
            groups.setdefault(key, []).append(Result(point, study.outcomes(point)))
        prefix = f"{study.plan.name}: " if len(studies) > 1 else ""
        curves += [Curve(study, prefix + label, found) for (_, label), found in groups.items()]
    return curves
