"""Fixtures of the end-to-end tests.

P7_PROGRAM names the program (default: build/poisson7), P7_MPIEXEC its launcher, and
P7_TEST_BACKEND the back end (cpu, the default, or cuda).
"""

import itertools
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from background import Job
from checkpoint_folders import INTO, SMALL, checkpoints, iteration
from job_tools import call

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("P7_PROGRAM", ROOT / "build" / "poisson7")).resolve()
MPIEXEC = os.environ.get("P7_MPIEXEC", "mpiexec")
BACKEND = os.environ.get("P7_TEST_BACKEND", "cpu")
SHARED = Path(os.environ.get("P7_SHARED", ROOT.parent / "shared"))

for name, value in {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # These spare each run the probing of network hardware and a second of grace after an error.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}.items():
    os.environ.setdefault(name, value)


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str
    report: dict


def command_line(*arguments, ranks=1):
    """The launcher, the program and its arguments. A later --backend wins."""
    words = [MPIEXEC, "-n", ranks, PROGRAM, "--backend", BACKEND, *arguments]
    return [str(word) for word in words]


@pytest.fixture
def command():
    return command_line


@pytest.fixture(scope="session")
def build_folder():
    """Where the program lies, and the libraries that were built with it."""
    return PROGRAM.parent


@pytest.fixture(scope="session")
def launcher():
    return MPIEXEC


@pytest.fixture
def run(tmp_path):
    """Runs the program in a scratch folder and checks its exit code, unless `code` is None."""
    numbers = itertools.count()

    def launch(*arguments, ranks=1, code=0, env=None):
        report = tmp_path / f"report{next(numbers)}.json"
        done = call(command_line("--json", report, *arguments, ranks=ranks), tmp_path, code, env)
        parsed = json.loads(report.read_text()) if report.exists() else {}
        return Run(done.returncode, done.stdout, done.stderr, parsed)

    return launch


@pytest.fixture
def start(command, tmp_path):
    """Starts the program in the background, with its report in job.json."""
    jobs = []

    def launch(*arguments, ranks=1, env=None):
        jobs.append(Job(command(*arguments, ranks=ranks), tmp_path, {**os.environ, **(env or {})}))
        return jobs[-1]

    yield launch
    for job in jobs:
        job.kill()


@pytest.fixture
def faulty_rank():
    """The environment in which one rank has a fault: see app/faulty_rank.c."""
    library = PROGRAM.with_name("p7_faulty_rank.so")
    if not library.exists():
        pytest.skip(f"needs {library}")
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    common = {"LD_PRELOAD": str(library), "ASAN_OPTIONS": sanitizer}
    return lambda fault, rank: {**common, "P7_FAULT": fault, "P7_FAULTY_RANK": str(rank)}


@pytest.fixture(scope="session")
def faulty_disk(tmp_path_factory):
    """The environment in which the folder `saved` has a fault: see app/faulty_disk.c."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    library = tmp_path_factory.mktemp("faulty") / "faulty_disk.so"
    source = ROOT / "tests" / "app" / "faulty_disk.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return lambda fault: {"LD_PRELOAD": str(library), "P7_FAULT": fault, "ASAN_OPTIONS": sanitizer}


@pytest.fixture
def two_checkpoints(run, tmp_path):
    """Of iterations 2 and 3."""
    run(*SMALL, *INTO, "--checkpoint-every", 1, "--max-iters", 3, code=3)
    assert [iteration(path) for path in checkpoints(tmp_path)] == [2, 3]
    return checkpoints(tmp_path)


@pytest.fixture
def shared():
    """The folder of public test files."""
    if not (SHARED / "data").is_dir():
        pytest.skip(f"no public test files in {SHARED}")
    return SHARED / "data"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and BACKEND != "cuda":
        pytest.skip("needs a GPU and P7_TEST_BACKEND=cuda")
