"""The command line of poisson7-benchmark."""

import argparse
import shutil
import sys
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from p7study import options, projection
from p7study.benchmark import cases, markdown, measures, peers, scaling, suite, suite_files
from p7study.benchmark.bench import Bench
from p7study.files import Json, Refused, find_program, occupy, read_json, write_json, write_text
from p7study.launch import run_command
from p7study.report import CONVERGED, OUT_OF_MEMORY, machine_facts

FORMAT_VERSION = 1
PROFILED = (
    "amg-600 amg-600-lognormal structured-600 structured-600-lognormal amg-160 structured-160"
)
PEER_OPTIONS = {"amgx": "--amgx", "boomeramg": "--hypre-ij", "pfmg": "--hypre-struct"}
NO_HYPRE = "hypre was not run: see runs/hypre-build.log."
CASES = """\
A case is METHOD-N[-PROBLEM]: amg, classical, aggregation or structured on N^3 cells.
PROBLEM is lognormal, 27point or shuffled. counts-N is weak scaling with N^3 cells a CPU rank;
cores-N is the gain from a second core. METHOD-N-scaling models weak and strong scaling
from runs of one rank with --self-halos. A system of the suite is a case too.
Words after -- go to poisson7.

groups:
"""


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="poisson7-benchmark",
        description="Measures poisson7 beside hypre and AMGX; writes Markdown and JSON.",
        epilog=CASES + "\n".join(f"  {name:11} {group}" for name, group in cases.GROUPS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="cases or groups (default: gpu, or else cpu)")
    add("--out", type=Path, default=Path("benchmark"), help="default: %(default)s")
    add("--backend", choices=("auto", "cpu", "cuda"), default="auto")
    add("--ranks", help="default: 1 on a GPU or for the suite, else 2", **options.COUNT)
    add("--rounds", default=4, help="of a launch, the first one cold (default: 4)", **options.COUNT)
    add("--repeats", default=1, help="turns that each solver takes (default: 1)", **options.COUNT)
    add("--profile", nargs="*", default=PROFILED.split(), metavar="CASE", help="list their kernels")
    add(
        "--count-ranks",
        nargs="+",
        default=[1, 8, 27, 64],
        help="default: 1 8 27 64",
        **options.COUNT,
    )
    for key, option in PEER_OPTIONS.items():
        add(option, dest=key, metavar="PATH", help="that program, built for the GPU")
    add = parser.add_argument_group("the suite").add_argument
    add(
        "--scale",
        type=options.positive_real,
        metavar="S",
        help="rows grow with its cube (default: 1 on a GPU, about 100,000 rows on the CPU)",
    )
    add("--seed", default=1, help="of its random fields and meshes (default: 1)", **options.COUNT)
    add(
        "--matrices",
        type=Path,
        metavar="DIR",
        help="where its files are kept for reuse (default: matrices in --out)",
    )
    options.add_launch_options(parser)
    options.add_network_options(parser)
    return parser


def peer_programs(given: argparse.Namespace) -> dict[str, str]:
    programs = {key: path for key in PEER_OPTIONS if (path := getattr(given, key))}
    for key, path in programs.items():
        if not shutil.which(path):
            raise Refused(f"{PEER_OPTIONS[key]}: no program {path}")
    if programs and (given.ranks or 1) > 1:
        raise Refused("the peers' own programs are run on one rank only")
    return programs


def survey(given: argparse.Namespace, only_suite: bool) -> tuple[Bench, Json]:
    """Finds the back end, and measures triad on the ranks that the cases get."""
    arguments = ["--backend", given.backend, *given.arguments]
    program, logs = find_program(given.program), given.out.absolute() / "runs"
    logs.mkdir(parents=True, exist_ok=True)
    bench = Bench(program, given.launcher, logs, given.minutes, arguments, given.rounds)
    ranks = given.ranks or (1 if only_suite or peer_programs(given) else None)
    outcome = replace(bench, ranks=ranks or 1).solve("triad", "--triad").outcome
    if outcome.status == "dry_run" and not ranks and outcome.report["backend"] == "cpu":
        outcome = replace(bench, ranks=2).solve("triad", "--triad").outcome
    if outcome.status != "dry_run":
        raise OSError(f"poisson7 --triad failed: {outcome.message}")
    report = outcome.report
    return replace(bench, ranks=report["ranks"], on_gpu=report["backend"] == "cuda"), report


@dataclass
class Session:
    given: argparse.Namespace
    bench: Bench
    results: Json
    counted: tuple[str, Json] | None = None
    files: dict[str, suite_files.SystemFile] = field(default_factory=dict)
    drivers: dict[str, Path | None] = field(default_factory=dict)

    def driver(self, name: str) -> Path | None:
        if name not in self.drivers:
            self.drivers[name] = peers.build_driver(self.bench.folder, name)
            if not self.drivers[name] and NO_HYPRE not in self.results["notes"]:
                self.results["notes"].append(NO_HYPRE)
        return self.drivers[name]

    def write_suite(self, names: list[str]) -> None:
        folder = (self.given.matrices or self.given.out / "matrices").absolute()
        scale = self.given.scale or (1 if self.bench.on_gpu else None)
        self.files = suite_files.provide(folder, names, scale, self.given.seed)

    def peers_of(self, case: cases.Case) -> list[peers.Peer]:
        if (programs := peer_programs(self.given)) or self.bench.on_gpu:
            return peers.gpu_peers(case, programs)
        return peers.cpu_peers(case, self.driver("hypre"), self.given.rounds)

    def measure(self, case: cases.Case) -> None:
        if case.method == "cores":
            self.results["cores"] += measures.measure_cores(self.bench, case)
        elif case.method == "suite":
            bench = replace(self.bench, ranks=self.given.ranks or 1)
            driver = None if bench.on_gpu else self.driver("hypre_file")
            row = suite.measure(bench, self.files[case.name], driver, self.given.repeats)
            self.results["suite"].append(row)
            self.results["suite_summary"] = suite.summary(self.results["suite"])
        elif case.method == "counts":
            for ranks in sorted(self.given.count_ranks):
                row, report = measures.measure_counts(self.bench, case, ranks)
                self.results["counts"].append(row)
                if report and projection.can_project(report):
                    self.counted = f"{case.name} on {ranks} ranks", report
        elif case.problem == "scaling":
            network = options.network(self.given)
            row = scaling.measure_scaling(self.bench, case, self.given.repeats, network)
            self.results["scaling"].append(row)
        else:
            triad = self.results["triad"]["rank_bytes_per_second"]
            wanted = triad if case.name in self.given.profile else None
            row = measures.measure_case(
                self.bench, case, self.peers_of(case), self.given.repeats, wanted
            )
            self.results["cases"].append(row)

    def project(self) -> Json | None:
        """Needs counts, and a plain amg case for a rank's size and compute time."""
        solved = [cases.parse(r["case"]) for r in self.results["cases"] if r["status"] == CONVERGED]
        plain = [case for case in solved if case.method == "amg" and not case.problem]
        if not self.counted or not plain:
            return None
        timed, network = max(plain, key=lambda case: case.n).name, options.network(self.given)
        report = read_json(self.bench.folder / f"{timed}.json")
        points = [asdict(point) for point in projection.project(self.counted[1], report, network)]
        return {
            "counted": self.counted[0],
            "timed": timed,
            "network": str(network),
            "points": points,
        }


def save(stem: Path, results: Json) -> None:
    write_json(stem.with_suffix(".json"), results)
    write_text(stem.with_suffix(".md"), markdown.render(results))


def check_replaceable(folder: Path) -> None:
    """The user has named only the folder, so nothing but an earlier benchmark is replaced."""
    results = folder / "benchmark.json"
    if any((folder / name).exists() for name in (results.name, "benchmark.md")) and not (
        results.exists() and {"triad", "baselines"} <= read_json(results).keys()
    ):
        raise Refused(f"{folder} holds another program's benchmark.json or .md: use --out")


def run_benchmark(given: argparse.Namespace) -> int:
    chosen = cases.expand(given.cases)
    peer_programs(given)
    least, most = suite_files.SMALLEST_SCALE, suite_files.LARGEST_SCALE
    if not least <= (given.scale or 1) <= most:
        raise Refused(f"--scale must be from {least} to {most}")
    with occupy(given.out):
        check_replaceable(given.out)
        return measure_all(given, chosen)


def measure_all(given: argparse.Namespace, chosen: list[cases.Case]) -> int:
    bench, report = survey(given, {case.method for case in chosen} == {"suite"})
    results: Json = {"format_version": FORMAT_VERSION, "machine": machine_facts(report)}
    results |= {"ranks": bench.ranks, "triad": report["triad"], "cases": [], "cores": []}
    results |= {"counts": [], "scaling": [], "projection": None, "notes": []}
    results |= {"suite": [], "suite_summary": None}
    results["baselines"] = {key: peers.BASELINES[key] for key in ("card", "method")}
    results["baselines"]["suite_method"] = peers.BASELINES["suite"]["method"]
    session = Session(given, bench, results)
    chosen = chosen or cases.expand(["gpu" if bench.on_gpu else "cpu"])
    session.write_suite([case.name for case in chosen if case.method == "suite"])
    for number, case in enumerate(chosen, 1):
        print(f"[{number}/{len(chosen)}] {case.name}", file=sys.stderr, flush=True)
        session.measure(case)
        results["projection"] = session.project()
        save(given.out / "benchmark-unfinished", results)
    save(given.out / "benchmark", results)  # only a whole benchmark replaces an earlier one
    for ending in (".json", ".md"):
        (given.out / f"benchmark-unfinished{ending}").unlink()
    print(markdown.render(results), end="")
    rows = [row for key in ("cases", "suite", "cores", "counts", "scaling") for row in results[key]]
    for row in rows:
        if row["status"] != CONVERGED:
            print(f"{row['case']}: {row['status']}: {row['message']}", file=sys.stderr)
    return 0 if all(row["status"] in (CONVERGED, OUT_OF_MEMORY) for row in rows) else 1


def main() -> int:
    given = options.parse(make_parser())
    return run_command("poisson7-benchmark", lambda: run_benchmark(given))
