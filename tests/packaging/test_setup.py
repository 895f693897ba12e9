"""What setup.sh installs, on machines that stand-ins describe."""

import os

import pytest
from job_tools import ROOT, call, write_script


@pytest.mark.parametrize(("mpicc", "needs_mpi"), [("exit 0", False), ("exit 1", True)])
def test_an_mpi_is_kept_only_if_it_has_headers(tmp_path, mpicc, needs_mpi):
    write_script(tmp_path / "mpicc", mpicc)
    write_script(tmp_path / "dpkg-query", "exit 1")
    words = ["bash", "-c", 'source "$1" && build_packages', "-", ROOT / "setup.sh"]
    packages = call(words, tmp_path, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}).stdout
    assert ("libopenmpi-dev" in packages.split()) == needs_mpi
