"""Each ready case solves, with its grid made small from the command line."""

import re

import pytest
from job_tools import ROOT


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "inputs").glob("*.opts")))
def test_a_case_at_a_small_size(run, name):
    path = ROOT / "inputs" / name
    report = run("--options", path, "-p", 20, 18, 16).report
    assert (report["status"], report["grid"]) == ("converged", [20, 18, 16])
    for key, value in re.findall(r"^(precond|coeff|bc|rhs) = (\S+)", path.read_text(), re.M):
        assert report["config"][key] == value


def test_the_benchmark_case_is_600_cubed(run):
    report = run("--options", ROOT / "inputs" / "benchmark-600.opts", "--dry-run").report
    assert (report["unknowns"], report["nonzeros"]) == (600**3, 7 * 600**3 - 6 * 600**2)
