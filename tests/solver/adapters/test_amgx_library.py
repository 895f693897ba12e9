"""libamgxsh in whole processes. The clients in amgx/ test its calls."""

import re
import shutil
import sys

import pytest
from job_tools import ROOT, call

HEADERS = ROOT / "solver/adapters/amgx/include"
CRASH = """
import ctypes, os, signal, sys
assert ctypes.CDLL(sys.argv[1]).AMGX_install_signal_handler() == 0
os.kill(os.getpid(), signal.SIGSEGV)
"""


@pytest.fixture(scope="module")
def library(build_folder):
    if not (HEADERS.exists() and shutil.which("cc")):
        pytest.skip("needs a compiler and the sources")
    return build_folder / "libamgxsh.so"


@pytest.fixture(scope="module")
def example(library, tmp_path_factory):
    """Built without MPI."""
    path = tmp_path_factory.mktemp("amgx") / "amgx_laplace"
    link = [f"-L{library.parent}", f"-Wl,-rpath,{library.parent}", "-lamgxsh", "-lm"]
    call(["cc", f"-I{HEADERS}", ROOT / "solver/examples/amgx_laplace.c", *link, "-o", path], None)
    return path


def test_exactly_the_72_functions_are_exported_and_tested(library):
    declared = set(re.findall(r"AMGX_API \w+ (\w+)\(", (HEADERS / "amgx_c.h").read_text()))
    exported = call(["nm", "-D", "--defined-only", "--format=just-symbols", library], None)
    assert len(declared) == 72 and set(exported.stdout.split()) == declared
    clients = "".join(path.read_text() for path in ROOT.glob("tests/solver/adapters/amgx/*.c"))
    assert declared - set(re.findall(r"\w+", clients)) == {"AMGX_abort"}


@pytest.mark.parametrize(("language", "standard"), [("c", "c99"), ("c++", "c++11")])
def test_the_header_stands_alone(library, language, standard):
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", f"-std={standard}"]
    call(["cc", *strict, "-x", language, "-include", HEADERS / "amgx_c.h", "/dev/null"], None)


@pytest.mark.parametrize("more", ["", "solver=DENSE_LU_SOLVER"])
def test_a_serial_client_needs_no_mpi_and_no_launcher(example, more):
    found = re.search(r"status 0 .* largest error (\S+)\n", call([example, more], None).stdout)
    assert found and float(found[1]) < 1e-9


def test_a_lack_of_convergence_is_a_status_and_no_error(example):
    done = call([example, "config_version=2,main:max_iters=2"], None, code=3)
    assert "status 3 after 2 iterations" in done.stdout


@pytest.mark.parametrize(
    ("more", "words"),
    [("tolerence=1", "amgx_laplace.c:"), ("config_version=2,amg:selector=CR", "solver_create")],
    ids=["AMGX_SAFE_CALL", "exception_handling"],
)
def test_an_error_ends_a_client_that_asks_for_it(example, more, words):
    done = call([example, more], None, code=1)
    assert words in done.stderr and "status" not in done.stdout


def test_a_crash_prints_the_stack_and_stays_a_crash(library, tmp_path):
    assert "libamgxsh" in call([sys.executable, "-c", CRASH, library], tmp_path, code=-11).stderr


def test_the_timing_client_takes_as_many_iterations_as_the_program(run, build_folder):
    config = ROOT / "inputs/pcg_classical.json"
    timed = call([build_folder / "p7_amgx_timing", 20, config], None).stdout
    iterations = run("-p", 20, 20, 20, "-c", config).report["iterations"]
    assert timed.count(f" s, {iterations} iterations") == 3
    assert float(timed.split()[-1]) <= 1e-8
