"""Other solvers: the system's hypre on the CPU; hypre's and AMGX's own programs on a GPU."""

import json
import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from p7study.benchmark.cases import BLOCK_SIZES, UNSYMMETRIC, Case
from p7study.files import JOBS, Json, read_json
from p7study.launch import split_words
from p7study.report import CONVERGED, FAILED, Outcome, end_of_log, seconds

TOLERANCE = 1e-8
BASELINES = read_json(JOBS / "peers" / "baselines.json")
IJ = (
    "-solver 1 -tol 1e-8 -exec_device -memory_device -pmis -keepT 1 -mm_vendor 0 -rlx 7 -w 0.85 "
    "-agg_nl 1 -agg_interp 8 -interptype 18 -benchmark 1"
)
STRUCT = "-solver 11 -tol 1e-8 -rap 1 -skip 1 -repeats 2"
NUMBER = r"([0-9.]+(?:[eE][-+]?[0-9]+)?)"
HYPRE_LINES = {
    "setup_seconds": r"PCG Setup:\s+wall clock time = ",
    "solve_seconds": r"PCG Solve:\s+wall clock time = ",
    "iterations": r"Iterations = ",
    "relative_residual": r"Final Relative Residual Norm = ",
}
AMGX_LINES = {
    "setup_seconds": r"\n +setup: ",
    "solve_seconds": r"\n +solve: ",
    "iterations": r"Total Iterations: ",
    "relative_residual": r"Total Reduction in Residual:\s+",
}


@dataclass(frozen=True)
class Peer:
    key: str
    name: str
    words: list[str]
    parse: Callable[[str], Json]

    def read(self, log: Path) -> Outcome:
        text = log.read_text(errors="replace")
        try:
            report = self.parse(text)
        except (ValueError, IndexError):
            return Outcome(FAILED, end_of_log(text))
        if not report["relative_residual"] <= TOLERANCE:
            return Outcome("not_converged", f"residual {report['relative_residual']:.3g}")
        return Outcome(CONVERGED, "", report)


def parse_driver(text: str) -> Json:
    return dict(json.JSONDecoder().raw_decode(text, text.index('{"version"'))[0])


def parse_lines(text: str, lines: dict[str, str]) -> Json:
    """Takes the last round that the program printed."""
    last = {key: float(re.findall(start + NUMBER, text)[-1]) for key, start in lines.items()}
    return {"rounds": [last | {"iterations": int(last["iterations"])}], **last}


def build_driver(folder: Path, name: str = "hypre") -> Path | None:
    """Compiles peers/NAME.c. None if that fails, as it does without hypre."""
    program = folder / name
    compiler = os.environ.get("MPICC", "mpicc")
    flags = split_words(os.environ.get("P7_HYPRE_FLAGS", "-I/usr/include/hypre -lHYPRE"))
    words = [compiler, "-O2", str(JOBS / "peers" / f"{name}.c"), "-o", str(program), *flags, "-lm"]
    with (folder / "hypre-build.log").open("w") as log:
        try:
            done = subprocess.run(words, stdout=log, stderr=log, check=False)
        except OSError as error:
            print(error, file=log)
            return None
    return None if done.returncode else program


def rivals(case: Case) -> list[str]:
    if case.from_file:
        return []
    return ["pfmg"] if case.method == "structured" else ["boomeramg", "amgx"]


def cpu_peers(case: Case, driver: Path | None, rounds: int) -> list[Peer]:
    names = {"boomeramg": "hypre BoomerAMG", "pfmg": "hypre PFMG"}
    problem = [str(case.n), "1" if case.problem == "lognormal" else "0", str(rounds)]
    keys = [key for key in rivals(case) if key in names and driver]
    return [Peer(key, names[key], [str(driver), key, *problem], parse_driver) for key in keys]


def file_peers(system: str, path: Path, driver: Path | None, rounds: int) -> list[Peer]:
    """BoomerAMG without and with an aggressive level, for a system of the suite."""
    if not driver:
        return []
    start = [str(driver), str(path), "gmres" if system in UNSYMMETRIC else "cg"]
    end = [str(BLOCK_SIZES.get(system, 1)), str(rounds)]
    names = ("hypre BoomerAMG", "hypre BoomerAMG, aggressive")
    return [
        Peer(f"boomeramg-{levels}", name, [*start, str(levels), *end], parse_driver)
        for levels, name in enumerate(names)
    ]


def gpu_peers(case: Case, programs: dict[str, str]) -> list[Peer]:
    """Their programs generate the plain problem only, and count entries in 32 bits."""
    if case.problem or (7 if case.method != "structured" else 1) * case.n**3 >= 2**31:
        return []
    n, config = f"{case.n} {case.n} {case.n}", str(JOBS / "peers" / "amgx.json")
    ways = {
        "boomeramg": ("hypre BoomerAMG", f"-n {n} {IJ}".split(), HYPRE_LINES),
        "pfmg": ("hypre PFMG", f"-n {n} {STRUCT}".split(), HYPRE_LINES),
        "amgx": (
            "AMGX classical",
            [*f"-mode dDDI -p {n} 1 1 1 -r 2 -c".split(), config],
            AMGX_LINES,
        ),
    }

    def peer(key: str) -> Peer:
        name, words, lines = ways[key]
        return Peer(key, name, [programs[key], *words], lambda text: parse_lines(text, lines))

    return [peer(key) for key in rivals(case) if key in programs]


def quoted(case: Case, measured: list[str]) -> list[Json]:
    """The stated figures for this very problem, of the solvers that were not run."""
    solvers = [BASELINES["solvers"][key] for key in rivals(case) if key not in measured]
    return [
        {
            "solver": solver["name"],
            "quoted": True,
            "status": CONVERGED,
            **row,
            "seconds": seconds(row),
        }
        for solver in solvers
        if not case.problem and (row := solver["sizes"].get(str(case.n)))
    ]
