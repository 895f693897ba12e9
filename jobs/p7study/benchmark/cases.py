"""The cases, whose names say what they are: METHOD-N[-PROBLEM], or a system of the suite."""

import re
from dataclasses import dataclass

from p7study.files import Refused

NAME = re.compile(
    r"(amg|classical|aggregation|structured)-([1-9][0-9]{0,3})"
    r"(?:-(lognormal|27point|shuffled|scaling))?"
    r"|(counts|cores)-([1-9][0-9]{0,3})"
)
SMALLEST_SCALING = 32
SUITE = "cube plane tets wall reservoir bubbles rock pores rotated quadratic elasticity convection"
UNSYMMETRIC, BLOCK_SIZES = ("convection",), {"elasticity": 3}
GROUPS = {
    "amg": "amg-256 amg-400 amg-600 amg-599 amg-600-lognormal",
    "classical": "classical-256 classical-400 classical-600 classical-599",
    "structured": "structured-256 structured-600 structured-599 structured-1000 structured-1300 "
    "structured-600-lognormal",
    "matrices": "amg-128-27point amg-192-shuffled",
    "suite": SUITE,
    "gpu": "amg classical structured matrices",
    "cpu": "amg-160 amg-160-lognormal structured-160 structured-160-lognormal",
    "cores": "cores-160",
    "counts": "counts-32",
    "scaling": "amg-600-scaling structured-600-scaling",
}


@dataclass(frozen=True)
class Case:
    name: str
    method: str  # a preconditioner, `counts`, `cores` or `suite`
    n: int
    problem: str  # empty for the plain one

    @property
    def from_file(self) -> bool:
        return self.problem in ("27point", "shuffled")

    @property
    def grid_words(self) -> list[str]:
        return ["-p", *[str(self.n)] * 3, *["--coeff=lognormal:1"] * (self.problem == "lognormal")]


def parse(name: str) -> Case:
    if name in SUITE.split():
        return Case(name, "suite", 0, "")
    match = NAME.fullmatch(name)
    if not match:
        raise Refused(f"{name!r} is neither a case such as amg-256 nor one of {', '.join(GROUPS)}")
    case = Case(name, match[1] or match[4], int(match[2] or match[5]), match[3] or "")
    if case.from_file and case.method == "structured":
        raise Refused(f"{name}: structured needs a grid, not a matrix file")
    if case.from_file and case.n**3 * (27 if case.problem == "27point" else 7) >= 2**31:
        raise Refused(f"{name}: the matrix's entries would not fit a file with 32-bit indices")
    if case.problem == "scaling" and case.n < SMALLEST_SCALING:
        raise Refused(f"{name}: to be split over 512 ranks, N must be {SMALLEST_SCALING} or more")
    return case


def expand(names: list[str]) -> list[Case]:
    found = [expand(GROUPS[name].split()) if name in GROUPS else [parse(name)] for name in names]
    return list(dict.fromkeys(case for cases in found for case in cases))
