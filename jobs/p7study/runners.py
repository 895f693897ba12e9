"""The ways to carry out a study's runs: here and now, or as Slurm jobs."""

import os
import subprocess
import time
from dataclasses import dataclass
from typing import Protocol

from p7study.files import JOBS, Refused, write_text
from p7study.launch import launcher_words, run_logged
from p7study.study import Run


class Runner(Protocol):
    width: int  # the most runs under way at once

    def start(self, run: Run) -> None: ...

    def wait(self, runs: list[Run]) -> list[Run]:
        """Those of the started runs that have ended; at least one."""


@dataclass
class Direct:
    launcher: str
    program: str
    env: dict[str, str]
    minutes: int
    width: int = 1

    def start(self, run: Run) -> None:
        words = [*launcher_words(self.launcher, run.ranks), self.program, *run.prepare()]
        run_logged(words, run.log, self.env, self.minutes)

    def wait(self, runs: list[Run]) -> list[Run]:
        return runs


def still_queued(jobs: set[str]) -> set[str]:
    """While Slurm does not answer, no job counts as ended."""
    words = ["squeue", "--all", "--noheader", "--format=%A", f"--user={os.getuid()}"]
    queue = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)
    return jobs if queue.returncode else jobs & set(queue.stdout.split())


@dataclass
class Slurm:
    """A job for each run. Jobs outlive the study command, which finds them again by the number
    in the run's file `job`."""

    env: dict[str, str]
    minutes: int
    width: int

    def start(self, run: Run) -> None:
        if (run.folder / "job").exists():
            return
        arguments = run.prepare()
        options = [f"--ranks={run.ranks}", f"--time={self.minutes}", "--job-name=poisson7-study"]
        options += ["--parsable", "--no-requeue", "--output=" + str(run.log).replace("%", "%%")]
        words = [str(JOBS / "submit"), *options, "many-nodes", *arguments]
        done = subprocess.run(words, stdout=subprocess.PIPE, text=True, env=self.env, check=False)
        if done.returncode:
            raise Refused(f"the job for {run.title} was not accepted")
        write_text(run.folder / "job", done.stdout.split()[-1].split(";")[0])

    def wait(self, runs: list[Run]) -> list[Run]:
        """Asks Slurm ever more rarely."""
        pause = 0.5
        while True:
            jobs = {(run.folder / "job").read_text(): run for run in runs}
            if ended := jobs.keys() - still_queued(set(jobs)):
                return [run for job, run in jobs.items() if job in ended]
            time.sleep(pause)
            pause = min(1.3 * pause, 30)
