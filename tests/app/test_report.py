"""The report's format, and what the program prints."""

import json
import re
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent / "samples" / "report-v1.json"
PROMISED = """format_version status message backend ranks computing_ranks grid unknowns nonzeros
iterations resumed_from_iteration relative_residual residual_history setup_seconds solve_seconds
rounds levels operator_complexity fallbacks memory find_max error_l2 binding config build
warnings unknowns_per_second"""


def assert_same_shape(old, new, place=""):
    """Every key of `old` is in `new`, with a value of the same kind."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{place}.{key}"
            assert_same_shape(value, new[key], f"{place}.{key}")
    elif isinstance(old, list) and old:
        assert_same_shape(old[0], new[0], place + "[0]")
    elif None not in (old, new) and "auto" not in (old, new):
        assert type(new) is type(old), place


def test_readers_of_version_1_still_work(run):
    line = "-p 16 16 16 -r 2 --rhs manufactured --profile --share-gpu"
    report = run(*line.split(), ranks=2).report
    assert report["format_version"] == 1
    assert_same_shape(json.loads(SAMPLE.read_text()), report)


@pytest.mark.parametrize(
    ("line", "code", "status"),
    [
        ("-p 8 8 8 --dry-run", 0, "dry_run"),
        ("-m missing.mtx", 2, "bad_input"),
        ("-p 8 8 8 --max-iters 0", 3, "not_converged"),
        ("-p 8 8 8 --arena 1kB", 4, "out_of_memory"),
        ("-p 8 8 8 --time-limit 0.001s", 5, "stopped"),
    ],
)
def test_every_outcome_has_every_key(run, line, code, status):
    result = run(*line.split(), ranks=2, code=code)
    assert result.report["status"] == status
    assert set(PROMISED.split()) <= set(result.report)
    assert (result.stdout + result.stderr).count(result.report["message"]) == 1
    json.dumps(result.report, allow_nan=False)


def test_the_figures_agree_with_each_other(run):
    result = run("-p", 20, 21, 22, "-r", 3, "--profile", "--share-gpu", ranks=2)
    report, cells = result.report, 20 * 21 * 22
    nonzeros = 7 * cells - 2 * (20 * 21 + 21 * 22 + 20 * 22)
    levels, memory = report["levels"], report["memory"]
    assert (report["unknowns"], report["nonzeros"]) == (cells, nonzeros)
    assert (levels[0]["rows"], levels[0]["nonzeros"]) == (cells, nonzeros)
    assert report["operator_complexity"] == pytest.approx(
        sum(level["nonzeros"] for level in levels) / nonzeros
    )
    assert len(report["rounds"]) == 3
    assert report["setup_seconds"] == report["rounds"][-1]["setup_seconds"]
    assert len(report["residual_history"]) == report["iterations"] + 1
    assert [entry["rank"] for entry in report["binding"]] == [0, 1]
    assert max(memory["phases"].values()) == memory["peak_bytes"]
    assert memory["levels"][0]["vectors"] >= 8 * cells

    (fine,) = (t for t in report["timers"] if (t["phase"], t["level"]) == ("solve", 0))
    assert fine["messages"]["least"] >= report["iterations"]
    assert fine["message_bytes"]["least"] >= 4 * 20 * 21 * report["iterations"]
    assert 0 < fine["compute"]["least"] <= fine["compute"]["mean"] <= fine["compute"]["most"]
    seconds = [kernel["seconds"] for kernel in report["kernels"]]
    assert seconds == sorted(seconds, reverse=True)

    printed = [float(r) for r in re.findall(r"iteration +[1-9]\d* +residual (\S+)", result.stdout)]
    assert printed == pytest.approx(report["residual_history"][1:], rel=1e-2)
    for text in ("20 x 21 x 22 global", "20 x 21 x 11 local", "9,240", "single precision", "GB/s"):
        assert text in result.stdout


@pytest.mark.parametrize(
    ("line", "code", "systems"),
    [("--steps 3", 0, 3), ("--max-iters 2 --fixed-iterations", 3, 1), ("--max-iters 2", 3, None)],
)
def test_a_rate_needs_all_of_the_work(run, line, code, systems):
    done = run("-p", 16, 16, 16, *line.split(), code=code)
    seconds = done.report["setup_seconds"] + done.report["solve_seconds"]
    rate = systems and pytest.approx(systems * 16**3 / seconds)
    assert done.report["unknowns_per_second"] == rate
    assert ("unknowns/s" in done.stdout) == bool(systems)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    "line",
    [
        "-m pattern.mtx --output a:b.h5",
        "-p 4 4 4 --arena 1000000GB --reserve 1GB --quiet",
        "--find-max --arena 1MB --precond structured --strength 0.3 --quiet",
        "--find-max --arena 1MB --reserve 1000000GB --quiet",
    ],
)
def test_the_report_lists_every_warning(run, tmp_path, line, ranks):
    (tmp_path / "pattern.mtx").write_text(
        "%%MatrixMarket matrix coordinate pattern general\n1 1 1\n1 1\n"
    )
    done = run(*line.split(), ranks=ranks, code=None)
    printed = re.findall(r"poisson7: warning: (.*)", done.stderr)
    assert printed and sorted(done.report["warnings"]) == sorted(printed)


def test_the_triad_is_no_part_of_the_peak(run):
    report = run("-p", 8, 8, 8, "--triad", "--arena", "32MB").report
    assert report["triad"]["bytes_per_second"] > 0
    assert report["memory"]["peak_bytes"] < report["triad"]["array_bytes"] <= 8e6


def test_the_lines_of_solve_from_files(run, tmp_path):
    header = "%%MatrixMarket matrix {} real general\n"
    (tmp_path / "A").write_text(header.format("coordinate") + "2 2 2\n1 1 2\n2 2 4\n")
    (tmp_path / "b").write_text(header.format("array") + "2 1\n6\n4\n")
    line = "-caseName two -mode AmgX_GPU -matrixFileName A -rhsFileName b -exactFileName b -Nruns 2"
    text = run(*line.split(), "-optFileName", "log", ranks=3).stdout
    assert [float(norm) for norm in re.findall(r"2-Norm: (\S+)", text)] == pytest.approx(
        [18**0.5] * 3, rel=1e-5
    )
    assert re.findall(r"Max-Norm: (\S+)", text) == ["3"] * 3
