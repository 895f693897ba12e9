"""Runs of the program that a test watches, signals or kills."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

# A line of cells without a preconditioner takes as many iterations as we care to wait for.
ENDLESS = ("-p", 500000, 1, 1, "--aniso", "1,1e-20,1e-20", "--precond", "none", "--solver", "cg")
ENDLESS += ("--max-iters", 1000000)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return result


class Job:
    """A run in the background."""

    def __init__(self, words, folder, env):
        self.report = folder / "job.json"
        self.log = folder / "job.log"
        self.program = next(Path(word) for word in words if word.endswith("poisson7"))
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*words, "--json", self.report], cwd=folder, env=env, stdout=log, stderr=log
            )

    def wait_for(self, condition):
        wait_until(lambda: condition() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def ranks(self):
        """The program's processes in this job's own folder, in the order of their start."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "cwd").samefile(self.log.parent):
                    found += [int(process.name)] if (process / "exe").samefile(self.program) else []
        return sorted(found)

    def kill(self):
        for pid in self.ranks():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait(120)

    def stopped_report(self):
        assert self.process.wait(120) == 5, self.log.read_text()
        report = json.loads(self.report.read_text())
        assert report["status"] == "stopped"
        return report
