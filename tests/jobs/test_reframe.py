"""The ReFrame test under the real ReFrame, which .ci/run installs in .venv."""

import json
import os
import shutil
import sys

import pytest
from job_tools import JOBS, ROOT, call, write_script

REFRAME = shutil.which("reframe", path=f"{ROOT}/.venv/bin:{os.environ['PATH']}")
pytestmark = pytest.mark.skipif(not REFRAME, reason="ReFrame is missing: see .ci/requirements.txt")

# The first rank of the real program's report becomes an outlier, or none does, whatever the clock.
WITH_OUTLIERS = """
import json, os
if os.environ.get("OMPI_COMM_WORLD_RANK", os.environ.get("PMI_RANK")) == "0":
    report = json.load(open("report.json"))
    report["outliers"] = [report["per_rank"][0] | {"reason": "{slow}"}][:COUNT]
    json.dump(report, open("report.json", "w"))
"""


@pytest.fixture
def reframe(command, tmp_path):
    """Runs a short trial and gives ReFrame's record of each case."""
    _, _, _, program, _, backend = command()

    def run(*words, outliers):
        (tmp_path / "edit.py").write_text(WITH_OUTLIERS.replace("COUNT", str(outliers)))
        script = f'"{program}" "$@" --share-gpu && "{sys.executable}" "{tmp_path}/edit.py"'
        executable = write_script(tmp_path / "program", script)
        own = [f"executable={executable}", f"backend={backend}", "edge=8", "duration=0.1s"]
        files = ["-C", JOBS / "reframe/workstation.py", "-c", JOBS / "reframe/poisson7_check.py"]
        line = [REFRAME, *files, *(f"-S{setting}" for setting in own), *words]
        env = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
        done = call([*line, "--report-file=cases.json", "--run"], tmp_path, None, env)
        assert (tmp_path / "cases.json").exists(), done.stdout + done.stderr
        return json.loads((tmp_path / "cases.json").read_text())["runs"][0]["testcases"]

    return run


def test_a_trial_passes_and_one_below_the_expected_rate_fails(reframe, tmp_path):
    cases = reframe("-Smust_be_valid=false", "-Snum_tasks=2", "-Pexpected_rate=1,1e15", outliers=0)
    passed, slow = sorted(cases, key=lambda case: case["expected_rate"])
    assert passed["result"] == "pass", passed["fail_reason"]
    assert (slow["result"], slow["fail_phase"]) == ("fail", "performance")
    (path,) = tmp_path.glob("output/**/report.json")
    report = json.loads(path.read_text())
    assert (report["grid"], report["ranks"]) == ([10, 10, 10], 2)
    figures = {name.split(":")[-1]: value[0] for name, value in passed["perfvalues"].items()}
    rate = report["figure_of_merit"]["unknowns_per_second"]
    assert (figures["amg_rate"], figures["amg_rate_per_rank"]) == (rate, rate / 2)
    assert figures["most_latency"] == report["links"][0]["latency_seconds"] * 1e6


def test_an_invalid_figure_and_an_outlier_fail_the_sanity_check(reframe):
    (case,) = reframe(outliers=1)
    assert (case["result"], case["fail_phase"]) == ("fail", "sanity")
    assert "the figure is not valid" in case["fail_reason"]
    assert "rank 0 on " in case["fail_reason"] and "{slow}" in case["fail_reason"]
