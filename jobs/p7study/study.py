"""A study's plan and its folder.

study.json          the plan, and digests of the input files
runs/NAME/          one launch: log.txt, report.json, and outcome.json once it is judged
"""

import hashlib
import itertools
import json
import re
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path

from p7study.files import Refused, has_type, is_empty, read_json, stored_record, write_json
from p7study.inputs import digests
from p7study.launch import split_words
from p7study.report import CONVERGED, Outcome, judge

FORMAT_VERSION = 1
WAYS_OUT = "use --out for another folder, or --fresh to measure again in this one"
LARGEST, GIVEN = "max", "given"  # sizes: found by running; left to the program's options


def size_words(size: str) -> list[str]:
    if size in (LARGEST, GIVEN):
        return ["--find-max"] if size == LARGEST else []
    if not re.fullmatch(r"[1-9][0-9]*((x[1-9][0-9]*){2})?", size):
        raise Refused(f"a size is N, NXxNYxNZ, {LARGEST} or {GIVEN}, not {size!r}")
    return ["-p", *(size.split("x") * 3)[:3]]


def size_label(size: str) -> str:
    return f"{size}³" if size.isdigit() else size.replace("x", " x ", 2 * size[0].isdigit())


def changed_input(before: dict[str, str], now: dict[str, str]) -> str | None:
    return next((name for name, digest in now.items() if before.get(name, digest) != digest), None)


def read_outcome(path: Path) -> Outcome:
    return stored_record(Outcome, read_json(path), path)


@dataclass(frozen=True)
class Point:
    setting: str
    size: str
    ranks: int

    @property
    def setting_label(self) -> str:
        return self.setting.removeprefix("--precond ").lstrip("-") or "default"

    def __str__(self) -> str:
        ranks = f"{self.ranks} rank" + "s" * (self.ranks > 1)
        return f"{self.setting_label}, {size_label(self.size)}, {ranks}"


@dataclass(frozen=True)
class Run:
    title: str
    ranks: int
    arguments: tuple[str, ...]
    folder: Path
    inputs: dict[str, str] = field(compare=False)  # the digests with which the study began

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    def prepare(self) -> list[str]:
        """Empties the folder and gives the program's arguments."""
        self.forget()
        self.folder.mkdir(parents=True)
        return [*self.arguments, "--no-fallback", "--json", str(self.folder / "report.json")]

    def forget(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def conclude(self) -> Outcome:
        if name := changed_input(self.inputs, digests(list(self.arguments))):
            self.forget()
            raise Refused(f"{name} has changed while the study ran: restore it, or use --out")
        outcome = judge(self.folder / "report.json", self.log, self.ranks)
        write_json(self.folder / "outcome.json", asdict(outcome))
        return outcome

    def outcome(self) -> Outcome | None:
        path = self.folder / "outcome.json"
        return read_outcome(path) if path.exists() else None


@dataclass(frozen=True)
class Plan:
    kind: str
    name: str
    ranks: list[int]
    sizes: list[str]
    settings: list[str]
    arguments: list[str]
    repeats: int
    rounds: int


@dataclass(frozen=True)
class Study:
    folder: Path
    plan: Plan
    inputs: dict[str, str] = field(default_factory=dict)  # digests, by the files' names

    def points(self) -> list[Point]:
        plan = self.plan
        return [Point(*at) for at in itertools.product(plan.settings, plan.sizes, plan.ranks)]

    def options(self, point: Point) -> list[str]:
        return [*self.plan.arguments, *split_words(point.setting)]

    def make_run(self, title: str, ranks: int, arguments: list[str], suffix: str) -> Run:
        """The folder is named after the arguments, so no result is taken for another's."""
        digest = hashlib.sha256(json.dumps(arguments).encode()).hexdigest()[:12]
        folder = self.folder / "runs" / f"np{ranks}-{digest}-{suffix}"
        return Run(title, ranks, tuple(arguments), folder, self.inputs)

    def runs(self, point: Point) -> list[Run]:
        arguments = [*self.options(point), *size_words(point.size), "-r", str(self.plan.rounds)]
        arguments += ["--weak"] * (self.plan.kind == "weak")
        return [
            self.make_run(f"{point}, run {k}", point.ranks, arguments, str(k))
            for k in range(1, self.plan.repeats + 1)
        ]

    def outcomes(self, point: Point) -> list[Outcome]:
        return [outcome for run in self.runs(point) if (outcome := run.outcome())]

    def has_results(self) -> bool:
        """Those of points that an earlier plan had count too."""
        outcomes = self.folder.glob("runs/*/outcome.json")
        return any(read_outcome(path).status == CONVERGED for path in outcomes)


def load(folder: Path) -> Study:
    path = folder / "study.json"
    if not path.exists():
        raise Refused(f"{folder} holds no study")
    stored = read_json(path)
    if stored.get("format_version") != FORMAT_VERSION:
        raise Refused(f"{path} is not a study of format {FORMAT_VERSION}")
    if not has_type(stored.get("inputs"), dict[str, str]):
        raise Refused(f"{path} is damaged: its 'inputs' are not digests by file name")
    return Study(folder.absolute(), stored_record(Plan, stored.get("plan"), path), stored["inputs"])


def open_jobs(folder: Path) -> set[str]:
    """The Slurm jobs that a study has submitted and not yet seen end."""
    files = folder.glob("runs/np*/job")
    return {path.read_text() for path in files if not path.with_name("outcome.json").exists()}


def forget_runs(folder: Path) -> None:
    for run in folder.glob("runs/np*"):
        shutil.rmtree(run)
    for path in [folder / "slice.json", *folder.glob("plots/*.png")]:
        path.unlink(missing_ok=True)


def take_up(old: Study, plan: Plan, inputs: dict[str, str]) -> None:
    """Refuses to mix results of different problems. A study without any may begin anew."""
    name = changed_input(old.inputs, inputs)
    if not old.has_results():
        if name or inputs.keys() - old.inputs.keys():
            forget_runs(old.folder)
    elif any(getattr(old.plan, k) != getattr(plan, k) for k in ("kind", "arguments", "rounds")):
        raise Refused(
            f"{old.folder} holds a study of another kind or with other options: {WAYS_OUT}"
        )
    elif name:
        raise Refused(f"{name} has changed since the study in {old.folder} began: {WAYS_OUT}")


def begin(folder: Path, plan: Plan, fresh: bool) -> Study:
    """Starts a study in the folder, or takes up the one in it, whose points and repeats may
    change. A fresh one keeps nothing of it. The caller occupies the folder."""
    study = Study(folder.absolute(), plan)
    for point in study.points():
        study.inputs.update(digests(study.options(point)))
    if (folder / "study.json").exists():
        old = load(folder)
        if fresh:
            forget_runs(folder)
        else:
            take_up(old, plan, study.inputs)
            study.inputs.update(old.inputs | study.inputs)  # runs of dropped points may come back
    elif not is_empty(folder):
        raise Refused(f"{folder} is neither empty nor a study: choose another with --out")
    stored = {"format_version": FORMAT_VERSION, "plan": asdict(plan), "inputs": study.inputs}
    write_json(folder / "study.json", stored)
    return study
