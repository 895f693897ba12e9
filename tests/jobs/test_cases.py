"""Each ready case solves, with its grid made small from the command line."""

import re
import sys

import pytest
from job_tools import ROOT, call


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "inputs").glob("*.opts")))
def test_a_case_at_a_small_size(run, tmp_path, name):
    case = {"stretched-channel.opts": "channel", "obstacle.opts": "obstacle"}.get(name)
    if case:
        field = (tmp_path / "inputs" / name).with_suffix(".h5")
        field.parent.mkdir()
        script = ROOT / "inputs" / "make_flow_fields.py"
        call([sys.executable, script, case, 20, 18, 16, field], tmp_path)
    path = ROOT / "inputs" / name
    report = run("--options", path, "-p", 20, 18, 16).report
    assert (report["status"], report["grid"]) == ("converged", [20, 18, 16])
    for key, value in re.findall(r"^(precond|coeff|bc|rhs) = (\S+)", path.read_text(), re.M):
        assert report["config"][key] == value


@pytest.mark.parametrize("name", ["stretched-channel.opts", "obstacle.opts"])
def test_a_stored_field_fits_its_case(run, tmp_path, name):
    (tmp_path / "inputs").symlink_to(ROOT / "inputs")
    assert run("--options", f"inputs/{name}", "--dry-run").report["memory"]["predicted_bytes"] > 0


def test_the_benchmark_case_is_600_cubed(run):
    report = run("--options", ROOT / "inputs" / "benchmark-600.opts", "--dry-run").report
    assert (report["unknowns"], report["nonzeros"]) == (600**3, 7 * 600**3 - 6 * 600**2)
