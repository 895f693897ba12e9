"""What a run left behind, and the figures that follow from its report."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from p7study.files import Json, read_json

CONVERGED, OUT_OF_MEMORY, FAILED = "converged", "out_of_memory", "failed"
KILLED_FOR_MEMORY = re.compile(r"oom[-_]kill|Out Of Memory")  # Slurm's words


@dataclass(frozen=True)
class Outcome:
    status: str  # the report's, or `failed` if there is none to trust
    message: str
    report: Json = field(default_factory=dict)


def end_of_log(text: str) -> str:
    lines = [line.strip() for line in text.splitlines() if line.strip("- ")]
    return " ".join(lines[-6:])[-400:] or "no output"


def judge(report_file: Path, log: Path, ranks: int) -> Outcome:
    if not report_file.exists():
        text = log.read_text(errors="replace") if log.exists() else ""
        status = OUT_OF_MEMORY if KILLED_FOR_MEMORY.search(text) else FAILED
        return Outcome(status, f"no report: {end_of_log(text)}")
    report = read_json(report_file)
    if report["ranks"] not in (ranks, None):
        return Outcome(
            FAILED,
            f"{ranks} ranks were launched but the program saw {report['ranks']}: "
            "the launcher does not belong to its MPI",
        )
    if report["status"] == CONVERGED and report.get("resumed_from_iteration"):
        return Outcome(FAILED, "it resumed from a checkpoint, so only a part of its work was timed")
    return Outcome(report["status"], report["message"], report)


def seconds(timed: Json) -> float:
    """Of a report or one of its rounds."""
    return float(timed["setup_seconds"] + timed["solve_seconds"])


def solved_unknowns(report: Json) -> int:
    """The work that goes with the report's seconds: every step of the last round."""
    return int(report["unknowns"] * len(report["steps"]))


def rate(report: Json) -> float:
    """Unknowns per second."""
    return solved_unknowns(report) / seconds(report)


def communication_seconds(report: Json, phase: str) -> float:
    """Halos and reductions, waiting included: the mean over the ranks."""
    timers = [timer for timer in report["timers"] if timer["phase"] == phase]
    spent = sum(timer["halo"]["mean"] + timer["reduction"]["mean"] for timer in timers)
    return float(min(spent, report[f"{phase}_seconds"]))


def compute_seconds(report: Json, phase: str) -> float:
    return float(report[f"{phase}_seconds"]) - communication_seconds(report, phase)


def per_unknown(report: Json, rank_bytes: float) -> float:
    """Bytes per unknown, were every computing rank to hold that many."""
    return float(rank_bytes * report["computing_ranks"] / report["unknowns"])


def machine_facts(report: Json) -> dict[str, str]:
    bindings = [rank for rank in report["binding"] if rank["computes"]]
    build = report["build"]
    hosts = sorted({rank["host"] for rank in bindings})
    cards = {
        f"{rank['card'] or 'host memory'}, {rank['device_bytes'] / 1e9:.1f} GB" for rank in bindings
    }
    environment = report.get("environment", {})  # release 0.1.0 has none
    return {
        "Date": environment.get("date", "unknown").partition("T")[0],
        "Back end": report["backend"],
        "Device": "; ".join(sorted(cards)),
        "CPU": environment.get("cpu", "unknown"),
        "Driver": environment.get("driver", "none" if environment else "unknown"),
        "Hosts": ", ".join(hosts[:4]) + (f" and {len(hosts) - 4} more" if len(hosts) > 4 else ""),
        "Threads per rank": str(max(rank["threads"] for rank in bindings)),
        "Halos": f"{report['halos']['path']} ({report['halos']['reason']})",
        "poisson7": f"{build['version']} ({build['commit']})",
        "Compilers": ", ".join(f"{key}: {name}" for key, name in build["compilers"].items()),
        "MPI": build["mpi"],
        "CUDA": build["cuda"] or "none",
        "HDF5": build["hdf5"],
    }
