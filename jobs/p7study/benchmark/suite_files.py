"""The suite's files: written side by side, and kept for the next benchmark."""

import multiprocessing
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from p7study.benchmark.matrices import write_petsc
from p7study.benchmark.peers import BASELINES
from p7study.files import Refused, occupy

CPU_ROWS = 100_000
SMALLEST_SCALE, LARGEST_SCALE = 0.1, 3  # every system has rows; its entries fit 32 bits
WRITER_BYTES = 8e9  # at scale 1, for the system that needs most


@dataclass(frozen=True)
class SystemFile:
    name: str
    scale: float
    seed: int
    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / f"{self.name}-scale{self.scale}-seed{self.seed}.petsc"

    @property
    def partial(self) -> Path:
        return self.path.with_suffix(".partial")

    def rows(self) -> int:
        return int(np.fromfile(self.path, ">i4", 2)[1])

    def write(self) -> None:
        from p7study.benchmark import applications  # the other groups run without SciPy

        A, b = getattr(applications, self.name)(self.scale, np.random.default_rng(self.seed))
        A = A.tocsr()
        A.eliminate_zeros()
        A.sort_indices()
        write_petsc(self.partial, np.diff(A.indptr), A.indices, A.data, b)
        self.partial.replace(self.path)


def cpu_scale(name: str) -> float:
    return float(round((CPU_ROWS / BASELINES["suite"]["systems"][name]["unknowns"]) ** (1 / 3), 2))


def writers(files: list[SystemFile]) -> int:
    """As many as there are cores, and as fit in half of the host's memory."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2
    fit = int(memory / (WRITER_BYTES * max(file.scale for file in files) ** 3))
    return max(1, min(len(files), len(os.sched_getaffinity(0)), fit))


def end_quietly_on_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


def write_all(files: list[SystemFile]) -> None:
    if not find_spec("scipy"):
        raise Refused("writing the suite's matrices needs SciPy (Debian's python3-scipy)")
    print(f"writing {', '.join(file.name for file in files)}", file=sys.stderr, flush=True)
    fork = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(writers(files), fork, end_quietly_on_signals)
    try:
        for writing in [pool.submit(file.write) for file in files]:
            writing.result()
    except (BrokenProcessPool, MemoryError) as error:
        raise OSError("a writer of matrices ended early: try a smaller --scale") from error
    finally:
        for writer in multiprocessing.active_children():
            writer.terminate()
        pool.shutdown()
        for file in files:
            file.partial.unlink(missing_ok=True)


def provide(
    folder: Path, names: list[str], scale: float | None, seed: int
) -> dict[str, SystemFile]:
    """Writes those that are missing. Without a scale, each has about CPU_ROWS rows."""
    files = {
        name: SystemFile(name, float(scale or cpu_scale(name)), seed, folder) for name in names
    }
    if missing := [file for file in files.values() if not file.path.exists()]:
        with occupy(folder, "--matrices"):
            write_all(missing)
    return files
