# mypy: allow-subclassing-any, allow-untyped-decorators
"""Accepts a partition under ReFrame by poisson7's figure of merit: see docs/acceptance.md."""

import json
import shlex
from pathlib import Path
from typing import Any

import reframe.utility.sanity as sn
from reframe.core.builtins import run_before, sanity_function, variable
from reframe.core.decorators import simple_test
from reframe.core.pipeline import RunOnlyRegressionTest
from reframe.utility import typecheck

# Cells along the edge of one rank's share. A valid figure needs 256 on a GPU and 96 on the CPU.
GPU_EDGE, CPU_EDGE = 400, 128


@simple_test
class Poisson7Check(RunOnlyRegressionTest):
    descr = "poisson7: the figure of merit, and no slow rank"
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    tags = {"acceptance", "benchmark"}
    sourcesdir = None
    executable = "poisson7"
    time_limit = "15m"
    exclusive_access = True
    keep_files = ["report.json"]

    # Set these with -S NAME=VALUE. The first three are the program's options.
    backend = variable(str, value="cuda")
    precond = variable(str, value="amg")
    duration = variable(str, value="60s")
    edge = variable(int, value=0)  # a rank has edge^3 cells; 0: GPU_EDGE or CPU_EDGE
    must_be_valid = variable(typecheck.Bool, value=True)  # false allows a short or small trial
    expected_rate = variable(float, value=0.0)  # unknowns per second and rank; 0: only record it
    margin = variable(float, value=0.1)  # the fraction by which the rate may fall short

    @run_before("run")
    def set_options(self) -> None:
        edge = self.edge or (CPU_EDGE if self.backend == "cpu" else GPU_EDGE)
        side = round(edge * self.num_tasks ** (1 / 3))
        words = ["-p", *[str(side)] * 3, "--backend", self.backend, "--precond", self.precond]
        words += ["--diagnose", "--duration", self.duration, "--watchdog", "2m", "--no-fallback"]
        self.executable_opts[:0] = [*map(shlex.quote, words), "--json", "report.json"]

    def report(self) -> Any:
        return json.loads(Path(self.stagedir, "report.json").read_text())

    @sanity_function
    def is_sound(self) -> bool:
        sn.evaluate(sn.assert_found(r"^FOM: ", self.stdout, "no FOM line: see the job's output"))
        report = self.report()
        reasons = report["figure_of_merit"]["reasons"]
        faults = [f"rank {o['rank']} on {o['host']}: {o['reason']}" for o in report["outliers"]]
        if report["status"] != "converged":
            faults.append(report["message"])
        if report["computing_ranks"] != self.num_tasks:
            faults.append(f"{report['computing_ranks']} of {self.num_tasks} ranks computed")
        if self.must_be_valid and reasons:
            faults.append("the figure is not valid: " + "; ".join(reasons))
        return bool(
            sn.assert_false(faults, "; ".join(faults).replace("{", "{{").replace("}", "}}"))
        )

    @run_before("performance")
    def set_figures(self) -> None:
        """The rates of different preconditioners are never compared, so each has its own name."""
        if self.is_dry_run():
            return
        report = self.report()
        merit, ranks = report["figure_of_merit"], report["per_rank"]
        rate = merit["unknowns_per_second"]
        figures = {
            f"{self.precond}_rate": (rate, "unknowns/s"),
            f"{self.precond}_rate_per_rank": (rate / self.num_tasks, "unknowns/s"),
            "spread": (100 * merit["spread"]["relative_deviation"], "%"),
            "least_triad": (min(rank["triad_bytes_per_second"] for rank in ranks) / 1e9, "GB/s"),
        }
        if links := report["links"]:
            figures["most_latency"] = (max(link["latency_seconds"] for link in links) * 1e6, "us")
            figures["least_link"] = (min(link["bytes_per_second"] for link in links) / 1e9, "GB/s")
        if merit["joules_per_solve"]:
            figures["energy_per_solve"] = (merit["joules_per_solve"], "J")
        self.perf_variables = {
            name: sn.make_performance_function(sn.defer(value), unit)
            for name, (value, unit) in figures.items()
        }
        if self.expected_rate:
            lower_bound = (self.expected_rate, -self.margin, None, "unknowns/s")
            self.reference = {"*": {f"{self.precond}_rate_per_rank": lower_bound}}
