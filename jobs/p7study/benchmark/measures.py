"""The benchmark's measurements. Each gives rows for benchmark.json."""

import tempfile
from dataclasses import replace
from pathlib import Path

from p7study.benchmark.bench import Bench, Launch, summarise
from p7study.benchmark.cases import Case
from p7study.benchmark.matrices import write_stencil
from p7study.benchmark.peers import Peer, quoted
from p7study.files import Json
from p7study.report import CONVERGED

MAIN_SHARE, MOST_KERNELS = 0.9, 10
OVERSUBSCRIBED = {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}


def main_kernels(report: Json, triad: float) -> list[Json]:
    """The slowest kernels of the solve on rank 0, until they make up most of its time."""
    kernels = [kernel for kernel in report["kernels"] if kernel["phase"] == "solve"]
    total = sum(kernel["seconds"] for kernel in kernels)
    rows: list[Json] = []
    for kernel in kernels[:MOST_KERNELS]:
        if sum(row["share_of_solve"] for row in rows) < MAIN_SHARE:
            rate = kernel["bytes"] / kernel["seconds"] if kernel["bytes"] else None
            shares = {
                "share_of_solve": kernel["seconds"] / total,
                "share_of_triad": rate and rate / triad,
            }
            rows.append(kernel | shares | {"bytes_per_second": rate})
    return rows


def take_turns(
    bench: Bench, name: str, words: list[str], peers: list[Peer], repeats: int, unknowns: int
) -> Json:
    """A row with our figures, and those of the peers under `peers`."""
    ours: list[Launch] = []
    theirs: dict[str, list[Launch]] = {peer.key: [] for peer in peers}
    for _ in range(repeats):
        ours.append(bench.solve(name, *words))
        for peer in peers:
            theirs[peer.key].append(bench.launch(f"{name}-{peer.key}", peer.words, peer.read))
    others = [
        {"solver": peer.name, "quoted": False, **summarise(theirs[peer.key], unknowns)}
        for peer in peers
    ]
    return {"case": name, "unknowns": unknowns, **summarise(ours, unknowns), "peers": others}


def measure_case(
    bench: Bench, case: Case, peers: list[Peer], repeats: int, triad: float | None
) -> Json:
    """We and the peers take turns. Given a rank's triad, one more launch profiles the kernels."""
    with tempfile.TemporaryDirectory() as scratch:
        words = ["--precond", case.method, *case.grid_words]
        if case.from_file:
            path, shuffled = Path(scratch) / "matrix.petsc", case.problem == "shuffled"
            write_stencil(path, case.n, 7 if shuffled else 27, shuffled)
            words[2:] = ["-m", str(path)]
            bench = replace(bench, rounds=min(bench.rounds, 2))  # each round reads the file again
        row = take_turns(bench, case.name, words, peers, repeats, case.n**3)
        if triad and row["status"] == CONVERGED:
            profiled = bench.solve(f"{case.name}-profile", *words, "--profile", "-r", "2").outcome
            row["kernels"] = main_kernels({"kernels": [], **profiled.report}, triad)
    row["peers"] += quoted(case, [peer.key for peer in peers]) if bench.on_gpu else []
    return row


def measure_cores(bench: Bench, case: Case) -> list[Json]:
    """What a second core gains, as a rank and as a thread, beside what triad gains."""
    rows: list[Json] = []
    for ranks, threads in ((1, 1), (2, 1), (1, 2)):
        words = [*case.grid_words, "--backend=cpu", "--triad", f"--threads={threads}"]
        on_cpu = replace(bench, ranks=ranks, on_gpu=False)
        launch = on_cpu.solve(f"{case.name}-{ranks}x{threads}", *words)
        row = {"case": case.name, "ranks": ranks, "threads": threads}
        rows.append(row := row | summarise([launch], case.n**3))
        if row["status"] == rows[0]["status"] == CONVERGED:
            row["triad"] = launch.outcome.report["triad"]["bytes_per_second"]
            row["gain"] = rows[0]["seconds"] / row["seconds"]
            row["triad_gain"] = row["triad"] / rows[0]["triad"]
    return rows


def measure_counts(bench: Bench, case: Case, ranks: int) -> tuple[Json, Json]:
    """A point of weak scaling on CPU ranks that may share cores, and its report."""
    crowded = replace(bench, ranks=ranks, rounds=1, on_gpu=False, env=OVERSUBSCRIBED)
    outcome = crowded.solve(
        f"{case.name}-{ranks}", *case.grid_words, "--weak", "--backend=cpu"
    ).outcome
    row, report = {"case": case.name, "ranks": ranks, "status": outcome.status}, outcome.report
    if outcome.status != CONVERGED:
        return row | {"message": outcome.message}, {}
    iterations = report["iterations"]
    solve = [timer for timer in report["timers"] if timer["phase"] == "solve"]
    by_level = {
        f"{key}_by_level": [timer[key]["most"] / iterations for timer in solve]
        for key in ("messages", "message_bytes", "reductions")
    }
    sizes = {"unknowns": report["unknowns"], "levels": len(report["levels"])}
    peak = {"iterations": iterations, "peak_bytes": report["memory"]["peak_bytes"]}
    return {**row, **sizes, **peak, **by_level}, report
