"""The transports job: FOLDER LAUNCHER RANKS PROGRAM [OPTION...].

Each transport solves a problem whose solution is known in closed form. Its error must be that of
the discretisation, as one rank without any messages finds it, and its residuals must equal those of
the host transport bit for bit.
"""

import json
import math
import os
import sys
from pathlib import Path
from typing import Any

from p7study.launch import run_command, run_logged

PROBLEM = ["-p", "67", "61", "59", "--rhs", "manufactured", "--tol", "1e-11", "--no-fallback"]
LARGEST_ERROR = 1e-3  # the discretisation's is about a quarter of this
SAME_ERROR = 1e-4  # relative; the solver's own error is far smaller
MINUTES = 3  # for a run of seconds whose transport may take long to connect

Report = dict[str, Any]


def judge(report: Report, transport: str, alone: Report, host: Report) -> str:
    """Begins with "passed", "skipped" or "FAILED". An empty report is a run that left none."""
    if not report:
        return "FAILED: the run crashed or hung"
    if report["status"] == "bad_input" and f"--halos {transport}" in report["message"]:
        return f"skipped: {report['message']}"
    if report["status"] != "converged":
        return f"FAILED: {report['message']}"
    if report["halos"]["path"] != transport:
        return f"skipped: {report['halos']['reason']}"
    error, expected = report["error_l2"], alone["error_l2"]
    if not (error < LARGEST_ERROR and math.isclose(error, expected, rel_tol=SAME_ERROR)):
        return f"FAILED: the error is {error:.6e}, and {expected:.6e} on one rank"
    if report["residual_history"] != host.get("residual_history"):
        return "FAILED: the residuals differ from those of --halos host"
    return f"passed: error {error:.6e}, solve {report['solve_seconds']:.4f} s"


def check(folder: Path, launcher: str, ranks: str, program: list[str]) -> int:
    def solve(count: str, precond: str, transport: str) -> Report:
        report = folder / f"{precond}-{transport}-{count}.json"
        options = [*PROBLEM, "--precond", precond, "--halos", transport, "--json", str(report)]
        words = [launcher, count, *program, *options]
        run_logged(words, report.with_suffix(".log"), os.environ, MINUTES)
        return json.loads(report.read_text()) if report.exists() else {}

    folder.mkdir(exist_ok=True)
    alone = solve("1", "structured", "host")
    if alone.get("status") != "converged":
        print(f"FAILED on one rank: {alone.get('message', 'no report')}; see {folder}/")
        return 1
    failures = 0
    for precond in ("amg", "structured"):
        host = solve(ranks, precond, "host")
        for transport in ("host", "direct", "nccl"):
            report = host if transport == "host" else solve(ranks, precond, transport)
            verdict = judge(report, transport, alone, host)
            failures += verdict.startswith("FAILED")
            print(f"{precond:<10}  {transport:<6}  {verdict}", flush=True)
    print(f"{failures} failed on {ranks} ranks; the logs and reports are in {folder}/")
    return 1 if failures else 0


if __name__ == "__main__":
    _, name, launch, rank_count, *command = sys.argv
    sys.exit(run_command("transports", lambda: check(Path(name), launch, rank_count, command)))
