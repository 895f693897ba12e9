"""Measures the table of the memory model and writes it to solver/driver/costs.inc.

python3 tests/solver/driver/calibrate.py build/poisson7 [FAMILY...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

TABLE = Path(__file__).resolve().parents[3] / "solver" / "driver" / "costs.inc"
SIDE = 64
PAIRWISE = "--selector pairwise --pairwise-passes"
FAMILIES = {
    "AGGREGATION": "--precond amg",
    "PLAIN": "--precond aggregation --plain-levels 48",
    "SMOOTHED": "--precond aggregation --plain-levels 0",
    "PAIRS": f"{PAIRWISE} 1 --plain-levels 48",
    "FOURS": f"{PAIRWISE} 2 --plain-levels 48",
    "EIGHTS": f"{PAIRWISE} 3 --plain-levels 48",
    "CLASSICAL": "--precond classical",
    "UNAGGRESSIVE": "--precond classical --aggressive-levels 0",
    "ILU0": "--precond ilu0",
    "PARILUT": "--precond parilut",
    "ONE_LEVEL": "--precond smoother --smoother jacobi",
}
# In the order of `feature` in predict.c.
FEATURES = [
    "",
    "--coeff jump:100",
    "--coeff lognormal:1",
    "--coeff lognormal:3",
    "--aniso 100,100,1",
    "--aniso 100,1,1",
    "--all-double",
    "--smoother gauss-seidel",
    "--smoother dilu",
]


def measure(program: str, options: str, ranks: int = 1) -> list[float]:
    """Bytes a row during set-up, after it and between steps, with SIDE^3 rows on each rank."""
    with tempfile.NamedTemporaryFile(mode="r") as report:
        grid = [str(n) for n in (SIDE, SIDE, SIDE, 1, 1, ranks)]
        words = [program, "-p", *grid, "--max-iters", "1", "--share-gpu", "--json", report.name]
        launcher = ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
        subprocess.run([*launcher, *words, *options.split()], capture_output=True, check=False)
        memory = json.loads(Path(report.name).read_text())["memory"]
    held = sum(level["total"] - level["krylov"] for level in memory["levels"])
    kept = sum(level["transfer"] for level in memory["levels"])
    return [memory["phases"]["setup"] / SIDE**3, held / SIDE**3 - 16, kept / SIDE**3]


def table_row(program: str, family: str) -> str:
    costs = [measure(program, f"{FAMILIES[family]} {feature}") for feature in FEATURES]
    # Each of two ranks has one ghost for SIDE rows.
    shared = measure(program, FAMILIES[family], ranks=2)
    costs.append([max(two - one, 0) * SIDE for one, two in zip(costs[0], shared, strict=True)])
    triples = ", ".join("{{{:.0f}, {:.0f}, {:.0f}}}".format(*cost) for cost in costs)
    return f"[{family}] = {{{triples}}},"


def main() -> None:
    program, *wanted = sys.argv[1:]
    rows = {line[1 : line.find("]")]: line for line in TABLE.read_text().splitlines()[1:]}
    for family in wanted or FAMILIES:
        rows[family] = table_row(program, family)
        print(rows[family], flush=True)
    head = "/* Measured by tests/solver/driver/calibrate.py; see predict.c. */"
    TABLE.write_text("\n".join([head, *rows.values(), ""]))


if __name__ == "__main__":
    main()
