"""The command line of poisson7-study."""

import argparse
import os
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from p7study import options, regression, study
from p7study.files import JOBS, Refused, find_program, is_empty, occupy, write_bytes
from p7study.launch import launcher_words, run_command, split_words
from p7study.page import publish
from p7study.report import CONVERGED, OUT_OF_MEMORY
from p7study.results import collect
from p7study.runners import Direct, Runner, Slurm, still_queued
from p7study.solution import make_slice
from p7study.sweep import sweep

KINDS = {  # the summary and the default sizes
    "strong": ("one grid on more and more ranks", ["256"]),
    "weak": ("one grid for each rank, on more and more ranks", ["128"]),
    "size": ("larger and larger grids", ["64", "96", "128", "192", "256"]),
    "memory": ("what grids take, and the largest that fits", [study.LARGEST]),
}
PROBLEM_OPTIONS = {"-p", "--grid", "-m", "--matrix", "--options"}
EXAMPLES = """examples:
  poisson7-study strong --ranks 1 2 4 8 --sizes 600 --precond amg structured
  poisson7-study weak --via sbatch --ranks 1 8 64 512 --sizes 400 -- --coeff lognormal:1
  poisson7-study compare before after --out both
  poisson7-study compare last-week tonight --fail-below 0.9

Words after -- go to poisson7. The same command picks up an interrupted study."""


def add_sweep_options(parser: argparse.ArgumentParser, kind: str) -> None:
    add = parser.add_argument
    timed = kind != "memory"
    sizes = f"N, NXxNYxNZ or max (default: {' '.join(KINDS[kind][1])}, or the problem after --)"
    add("--out", type=Path, default=Path(f"study-{kind}"), help="default: %(default)s")
    add("--name", help="the study's name on pages (default: its folder's)")
    add("--ranks", nargs="+", help="the rank counts", **options.COUNT)
    add("--sizes", nargs="+", metavar="SIZE", help=sizes)
    add("--precond", nargs="+", metavar="NAME", help="preconditioners to compare")
    add("--setting", action="append", metavar="WORDS", help="options to compare; repeat it")
    add(
        "--repeats",
        default=1 + 2 * timed,
        help="launches of a point (%(default)s)",
        **options.COUNT,
    )
    add(
        "--rounds",
        default=1 + timed,
        help="of a launch; the last counts (%(default)s)",
        **options.COUNT,
    )
    add("--retry", action="store_true", help="run again every point that did not converge")
    add("--fresh", action="store_true", help="discard the folder's results and measure again")
    via = "--launcher here (default), a job for each run, or steps of the running job"
    add("--via", choices=("mpirun", "sbatch", "srun"), default="mpirun", help=via)
    add("--queued", default=16, help="the most jobs in the queue (default: 16)", **options.COUNT)
    options.add_launch_options(parser)
    options.add_network_options(parser)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="poisson7-study",
        description="Sweeps ranks, sizes and settings; writes CSV and one HTML page of plots.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    kinds = parser.add_subparsers(dest="kind", required=True)
    for kind, (summary, _) in KINDS.items():
        add_sweep_options(kinds.add_parser(kind, help=summary, description=summary), kind)
    page = kinds.add_parser("page", help="write a study's page again, from what has run so far")
    page.add_argument("folder", type=Path)
    compare = kinds.add_parser("compare", help="overlay studies of one kind")
    compare.add_argument("folders", nargs="+", type=Path, metavar="folder")
    compare.add_argument("--out", type=Path, default=Path("study-comparison"))
    compare.add_argument(
        "--fail-below",
        type=options.positive_real,
        metavar="R",
        help="given OLD and NEW, exit 1 if a point of NEW is missing or below R times OLD's rate",
    )
    for command in (page, compare):
        options.add_network_options(command)
    return parser


def default_ranks(given: argparse.Namespace) -> list[int]:
    """Doubling up to this host's GPUs or, without any, half of its hardware threads."""
    if given.kind in ("size", "memory"):
        return [1]
    if given.via != "mpirun":
        raise Refused(f"--via {given.via} needs --ranks")
    most = max(2, len(os.sched_getaffinity(0)) // 2)
    if shutil.which("nvidia-smi"):
        listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
        most = sum(line.startswith("GPU ") for line in listed.stdout.splitlines()) or most
    return [2**k for k in range(most.bit_length())] + [most]


def make_plan(given: argparse.Namespace) -> study.Plan:
    has_problem = PROBLEM_OPTIONS & {word.split("=")[0] for word in given.arguments}
    scaling = given.kind in ("strong", "weak")
    sizes = given.sizes or ([study.GIVEN] if has_problem and scaling else KINDS[given.kind][1])
    if study.LARGEST in sizes and scaling:
        raise Refused(f"the size {study.LARGEST} belongs in a size or memory study")
    methods = [f"--precond {shlex.quote(name)}" for name in given.precond or []] or [""]
    settings = [f"{method} {more}".strip() for method in methods for more in given.setting or [""]]
    for size in sizes:  # a malformed one is refused before anything is written
        study.size_words(size)
    for setting in settings:
        split_words(setting)
    return study.Plan(
        kind=given.kind,
        name=given.name or given.out.resolve().name,
        ranks=sorted(set(given.ranks or default_ranks(given))),
        sizes=list(dict.fromkeys(sizes)),
        settings=list(dict.fromkeys(settings)),
        arguments=given.arguments,
        repeats=given.repeats,
        rounds=given.rounds,
    )


def make_runner(given: argparse.Namespace) -> Runner:
    env = dict(os.environ)
    if given.via == "sbatch":
        named = {"P7_PROGRAM": find_program(given.program)} if given.program else {}
        return Slurm(env | named, given.minutes, given.queued)
    launcher = given.launcher
    if given.via == "srun":
        launcher = shlex.quote(str(JOBS / "launch")) + " {ranks}"
    elif given.kind in ("strong", "weak"):
        env.setdefault("OMP_NUM_THREADS", "1")  # or few ranks would take the cores of many
    if not shutil.which(start := launcher_words(launcher, 1)[0]):
        raise Refused(f"no launcher {start}: name one with --launcher")
    return Direct(launcher, find_program(given.program), env, given.minutes)


def refuse_queued_jobs(folder: Path) -> None:
    """They would write their reports among those of a fresh study."""
    if (jobs := study.open_jobs(folder)) and (queued := " ".join(sorted(still_queued(jobs)))):
        raise Refused(f"jobs of the study in {folder} are still queued: `scancel {queued}` first")


def run_study(given: argparse.Namespace) -> int:
    runner, plan = make_runner(given), make_plan(given)
    with occupy(given.out):
        if given.fresh:
            refuse_queued_jobs(given.out)
        begun = study.begin(given.out, plan, given.fresh)
        try:
            if given.fresh:  # or an interruption would leave the old figures on show
                publish(given.out, [begun], options.network(given))
            sweep([begun.runs(point) for point in begun.points()], runner, given.retry)
            make_slice(begun, runner)
        except KeyboardInterrupt:
            jobs = "; its queued jobs go on" if given.via == "sbatch" else ""
            print(f"The same command{' without --fresh' * given.fresh} picks the study up{jobs}.")
            raise
        show(given.out, [begun], given)
    statuses = {result.verdict.status for curve in collect([begun]) for result in curve.results}
    return 0 if CONVERGED in statuses and statuses <= {CONVERGED, OUT_OF_MEMORY} else 1


def show(
    folder: Path,
    studies: list[study.Study],
    given: argparse.Namespace,
    comparison: regression.Comparison | None = None,
) -> int:
    publish(folder, studies, options.network(given), comparison)
    print(f"wrote {folder / 'index.html'} and {folder / 'results.csv'}")
    return 0


def rewrite_page(given: argparse.Namespace) -> int:
    return show(given.folder, [study.load(given.folder)], given)


def compare_rates(studies: list[study.Study], least: float | None) -> regression.Comparison | None:
    if len(studies) != 2:
        if least:
            raise Refused("--fail-below needs two studies: the old one, then the new one")
        return None
    old, new = studies
    changes = regression.changes(old, new)
    if least and not any(change.has_baseline for change in changes):
        raise Refused(f"no point has solved in {old.folder}, so there is no rate to compare with")
    return regression.Comparison(changes, regression.caveats(old, new), least)


def compare(given: argparse.Namespace) -> int:
    studies = [study.load(folder) for folder in given.folders]
    if len({one.plan.kind for one in studies}) > 1:
        raise Refused("only studies of one kind can be overlaid")
    if len({one.plan.name for one in studies}) < len(studies):
        named = zip(studies, given.folders, strict=True)
        studies = [replace(one, plan=replace(one.plan, name=str(path))) for one, path in named]
    comparison = compare_rates(studies, given.fail_below)
    mark = given.out / "comparison.txt"
    if not is_empty(given.out) and not mark.exists():
        raise Refused(f"{given.out} is neither empty nor a comparison: choose another with --out")
    with occupy(given.out):
        write_bytes(mark, b"".join(bytes(one.folder) + b"\n" for one in studies))
        show(given.out, studies, given, comparison)
    if comparison:
        print(comparison)
    return 1 if comparison and comparison.failures else 0


def main() -> int:
    given = options.parse(make_parser())
    commands = {"compare": compare, "page": rewrite_page}
    return run_command("poisson7-study", lambda: commands.get(given.kind, run_study)(given))
