"""The Fortran module, compiled from source as its users do."""

import os
import re
import shutil

import pytest
from job_tools import ROOT, call

MODULE = ROOT / "solver/adapters/fortran/poisson7.f90"
STRICT = ["-std=f2018", "-Wall", "-Wextra", "-Werror"]


@pytest.fixture(scope="module")
def programs(build_folder, tmp_path_factory):
    if not (shutil.which("gfortran") and shutil.which("mpif90") and MODULE.exists()):
        pytest.skip("needs gfortran, mpif90 and the sources")
    folder = tmp_path_factory.mktemp("fortran")
    library = [f"-L{build_folder}", f"-Wl,-rpath,{build_folder}", "-lpoisson7"]
    call(["gfortran", *STRICT, "-fcheck=all", "-c", MODULE], folder)
    for source in ("solver/examples/laplace.f90", "tests/solver/adapters/fortran_client.f90"):
        path = ROOT / source
        call(["mpif90", "-fcheck=all", path, "poisson7.o", *library, "-o", path.stem], folder)
    return folder


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_example_finds_the_known_solution(programs, launcher, ranks):
    done = call([launcher, "-n", ranks, "./laplace"], programs)
    found = re.fullmatch(r"13824 unknowns, \d+ iterations, .* largest error (\S+)\n", done.stdout)
    assert found and float(found[1]) < 1e-9, done.stdout


@pytest.mark.parametrize("ranks", [1, 3])
def test_every_call_acts_or_fails_on_all_ranks(programs, launcher, ranks):
    backend = os.environ.get("P7_TEST_BACKEND", "cpu")
    done = call([launcher, "-n", ranks, "./fortran_client", "backend", backend], programs)
    assert "failed" not in done.stdout and done.stdout.count("checks passed: 39") == ranks
    for output in (done.stdout, done.stderr):
        assert output.count("poisson7: warning: --restart is without effect") == 1


def test_the_module_compiles_with_default_integers_of_64_bits(programs, tmp_path):
    call(["gfortran", *STRICT, "-fdefault-integer-8", "-c", MODULE], tmp_path)
    assert (tmp_path / "poisson7.mod").exists()
