"""poisson7-study from the outside."""

import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from job_tools import call, read_rows, tool_words, wait_for, write_script
from study_pages import AWKWARD, Page


@pytest.fixture
def words(command):
    """A study's command line, with this suite's program and back end."""
    launcher, _, _, program, *backend = command()

    def make(kind, *options, then=()):
        own = ["--program", program, "--launcher", f"{launcher} -n {{ranks}}", "--repeats", 1]
        return tool_words("study", kind, *own, *options, "--", *backend, "--share-gpu", *then)

    return make


def test_a_strong_study_agrees_with_its_reports(words, tmp_path):
    sweep = ["--ranks", 1, 2, "--sizes", "5x3x3", "--precond", "amg", "jacobi", "--repeats", 2]
    call(words("strong", *sweep, "--name", AWKWARD), tmp_path)
    folder = tmp_path / "study-strong"
    rows = read_rows(folder / "results.csv")
    assert [(r["setting"], r["ranks"]) for r in rows] == [
        (s, r) for s in ("amg", "jacobi") for r in "12"
    ]
    reports = [json.loads(path.read_text()) for path in folder.glob("runs/*/report.json")]
    assert len(reports) == len(read_rows(folder / "runs.csv")) == 8
    assert all(report["config"]["no-fallback"] and len(report["rounds"]) == 2 for report in reports)
    for row in rows:
        own = [
            r
            for r in reports
            if (r["config"]["precond"], str(r["ranks"])) == (row["setting"], row["ranks"])
        ]
        times = sorted(r["setup_seconds"] + r["solve_seconds"] for r in own)
        assert [float(row["least_seconds"]), float(row["most_seconds"])] == times
        peak = own[0]["memory"]["peak_bytes"] * own[0]["ranks"]
        assert float(row["bytes_per_unknown"]) == pytest.approx(peak / 45)
    speedup = float(rows[0]["seconds"]) / float(rows[1]["seconds"])
    assert [float(rows[1][key]) for key in ("speedup", "efficiency")] == pytest.approx(
        [speedup, speedup / 2]
    )
    assert rows[0]["study"] == "'" + AWKWARD
    page = Page(folder)
    assert AWKWARD in page.text and "script" not in page.tags
    assert reports[0]["build"]["mpi"] in page.text
    assert reports[0]["environment"]["cpu"] in page.text
    assert any(report["environment"]["date"][:10] in page.text for report in reports)
    wanted = {"Time", "Speed-up", "Efficiency", "Set-up, solve and communication", "Iterations"}
    assert wanted | {"Bytes per unknown", "Convergence", "A slice of the solution"} <= set(
        page.images
    )
    assert all(png.startswith(b"\x89PNG") for png in page.images.values())


def test_an_interrupted_study_is_picked_up(words, tmp_path, command):
    """The launcher counts its calls, and hangs in the first one for two ranks."""
    hang = "[[ $1 == 2 && ! -e hung ]] && echo $$ >hung && exec sleep 300"
    script = f'echo "$1" >>calls; {hang}\nexec {command()[0]} -n "$@"'
    launcher = write_script(tmp_path / "launch", script)
    study = words("weak", "--ranks", 1, 2, "--sizes", 3, "--launcher", f"{launcher} {{ranks}}")
    with subprocess.Popen(study, cwd=tmp_path) as first:
        try:
            hung = wait_for(
                lambda: (tmp_path / "hung").exists() and (tmp_path / "hung").read_text(), "run 2"
            )
        finally:
            first.send_signal(signal.SIGTERM)
    assert first.returncode == 5 and not Path("/proc", hung.strip()).exists()
    assert "1 of 2 runs are settled" in call(study, tmp_path).stdout
    assert (tmp_path / "calls").read_text().split() == ["1", "2", "2", "1"]  # the last is the slice
    rows = read_rows(tmp_path / "study-weak" / "results.csv")
    assert [row["grid"] for row in rows] == ["3x3x3", "3x3x6"]
    assert float(rows[1]["efficiency"]) == pytest.approx(
        float(rows[0]["seconds"]) / float(rows[1]["seconds"])
    )
    plane = json.loads((tmp_path / "study-weak" / "slice.json").read_text())["values"]
    edge, face = 9 / 17, 67 / 102
    assert np.allclose(plane, [[edge, face, edge], [face, 14 / 17, face], [edge, face, edge]])
    assert "other options" in call([*study, "--tol", "1e-3"], tmp_path, code=2).stderr


def test_points_that_do_not_solve_are_recorded_and_not_repeated(words, tmp_path):
    settings = ["--setting=", "--setting", "--max-iters 1", "--setting=--<b>"]
    sweep = ["--sizes", 16, 100, "--repeats", 2, *settings]
    call(words("size", *sweep, then=["--arena", "8MiB"]), tmp_path, code=1)
    rows = read_rows(tmp_path / "study-size" / "results.csv")
    statuses = ["converged", "out_of_memory", "not_converged", "out_of_memory"] + ["bad_input"] * 2
    assert [row["status"] for row in rows] == statuses
    assert [row["runs"] for row in rows] == list("211111")
    assert [bool(row["seconds"]) for row in rows] == [True] + [False] * 5
    page = Page(tmp_path / "study-size")
    assert "out of memory" in page.text and "--<b>" in page.text and "b" not in page.tags


def test_a_launcher_that_starts_other_ranks_fails_the_point(words, tmp_path):
    sweep = ["--ranks", 2, "--sizes", 4, "--launcher", "env IGNORED={ranks}"]
    call(words("strong", *sweep), tmp_path, code=1)
    (row,) = read_rows(tmp_path / "study-strong" / "results.csv")
    assert row["status"] == "failed" and "the program saw 1" in row["message"]


def test_a_changed_options_file_is_not_mixed_with_its_old_results(words, tmp_path):
    (tmp_path / "case").write_text("-p 9 1 1")
    study = words("strong", "--ranks", 1, then=["--options=case"])
    call(study, tmp_path)
    assert read_rows(tmp_path / "study-strong" / "results.csv")[0]["grid"] == "9x1x1"
    (tmp_path / "case").write_text("-p 8 1 1")
    assert "case has changed" in call(study, tmp_path, code=2).stderr


def test_memory_studies_overlay(words, tmp_path):
    call(words("memory", "--out", "a/s", then=["--arena", "2MiB"]), tmp_path)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    call(tool_words("study", "compare", "a/s", "b/s", "--out", "both"), tmp_path)
    rows = read_rows(tmp_path / "both" / "results.csv")
    assert [row["study"] for row in rows] == ["a/s", "b/s"]
    assert 0.7 * 2**21 < int(rows[1]["peak_bytes"]) <= 2**21
    assert "Memory of a rank" in Page(tmp_path / "both").images
    refused = call(tool_words("study", "compare", "a/s", "b/s", "--out", "a/s"), tmp_path, code=2)
    assert "neither empty nor a comparison" in refused.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--sizes", "8x8"], "a size is"),
        (["--setting", "a 'b"], "cannot split"),
        (["--launcher", "mpirun"], "{ranks}"),
        (["--out", "."], "neither empty nor a study"),
        (["--out", ".", "--fresh"], "neither empty nor a study"),
    ],
)
def test_bad_requests_change_nothing(words, tmp_path, options, cause):
    (tmp_path / "index.html").write_text("mine")
    assert cause in call(words("strong", *options), tmp_path, code=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_change_beyond_the_first_mebibyte_is_refused(words, tmp_path):
    matrix = (
        "%%MatrixMarket matrix coordinate real general\n" + "% filler\n" * 2**17 + "1 1 1\n1 1 "
    )
    (tmp_path / "a.mtx").write_text(matrix + "2\n")
    (tmp_path / "case").write_text("matrix = a.mtx")
    study = words("strong", "--ranks", 1, 3, then=["--options", "case"])
    call(study, tmp_path)
    before = (tmp_path / "study-strong" / "results.csv").read_bytes()
    (tmp_path / "a.mtx").write_text(matrix + "3\n")
    assert "a.mtx has changed" in call(study, tmp_path, code=2).stderr
    assert (tmp_path / "study-strong" / "results.csv").read_bytes() == before


def test_an_input_that_changes_under_a_study_ends_it(words, tmp_path, command):
    (tmp_path / "case").write_text("-p 9 1 1")
    script = f'echo "-p 8 1 1" >case; exec {command()[0]} -n "$@"'
    launcher = f"{write_script(tmp_path / 'launch', script)} {{ranks}}"
    study = words("strong", "--ranks", 1, "--launcher", launcher, then=["--options=case"])
    assert "case has changed while" in call(study, tmp_path, code=2).stderr
    assert not list(tmp_path.glob("study-strong/runs/*"))


def test_a_mended_input_is_tried_again(words, tmp_path):
    (tmp_path / "case").write_text("-p 9 1")
    study = words("strong", "--ranks", 1, then=["--options=case"])
    call(study, tmp_path, code=1)
    (tmp_path / "case").write_text("-p 9 1 1")
    call(study, tmp_path)


def test_one_folder_serves_one_study_at_a_time(words, tmp_path):
    launcher = write_script(tmp_path / "launch", "touch begun; exec sleep 300")
    study = words("strong", "--ranks", 1, "--sizes", 3, "--launcher", f"{launcher} {{ranks}}")
    with subprocess.Popen(study, cwd=tmp_path) as first:
        try:
            wait_for((tmp_path / "begun").exists, "the first run")
            assert "another command" in call(study, tmp_path, code=2).stderr
        finally:
            first.terminate()


def test_a_resumed_run_gives_a_study_no_time(words, run, tmp_path):
    saved = ["--checkpoint", "saved", "--resume"]
    run("-p", 16, 16, 16, *saved, "--max-iters", 2, code=3)
    call(words("strong", "--ranks", 1, "--sizes", 16, then=saved), tmp_path, code=1)
    (row,) = read_rows(tmp_path / "study-strong" / "results.csv")
    assert (row["status"], row["seconds"]) == ("failed", "") and "resumed" in row["message"]


def test_fresh_measures_again_whatever_the_folder_holds(words, tmp_path):
    folder = tmp_path / "study-strong"
    study = words("strong", "--ranks", 1, "--sizes", 4, "--repeats", 2)
    log = call(study, tmp_path).stdout
    assert re.search(r"^\[1/2\] .* iterations \(about 0:\d\d:\d\d left\)$", log, re.M)
    old = {path: path.read_text() for path in folder.glob("runs/*/report.json")}
    (folder / "notes.txt").write_text("mine")
    call(words("strong", "--fresh", "--sizes", "4x4"), tmp_path, code=2)
    assert len(old) == 2 and all(path.read_text() == text for path, text in old.items())

    call(words("strong", "--ranks", 1, "--sizes", 4, "--fresh"), tmp_path)
    (path,) = folder.glob("runs/*/report.json")
    assert path.read_text() != old[path]

    call(words("size", "--out", folder, "--sizes", 5, "--fresh", then=["--tol", 1e-3]), tmp_path)
    assert [row["grid"] for row in read_rows(folder / "runs.csv")] == ["5x5x5"]
    assert json.loads((folder / "slice.json").read_text())["grid"] == [5, 5, 5]
    assert (folder / "notes.txt").read_text() == "mine"


def test_the_first_of_several_right_hand_sides_is_drawn(words, tmp_path):
    (tmp_path / "a").write_text("%%MatrixMarket matrix array real general\n2 2\n4\n0\n0\n1\n")
    (tmp_path / "b").write_text("2.0 8.0\n3.0 9.0\n")
    call(words("strong", "--ranks", 1, then=["-m", "a", "--rhs", "b"]), tmp_path)
    plane = json.loads((tmp_path / "study-strong" / "slice.json").read_text())
    assert plane["values"] == [pytest.approx([0.5, 3])]


def test_a_study_on_a_slowed_machine_fails_the_comparison(words, faulty_rank, tmp_path):
    """The new study's clock makes all its work seem a hundred times slower."""
    sweep = ("--ranks", 1, "--sizes", 48, "--rounds", 1, "--repeats", 3)
    for folder, env in (("old", {}), ("new", faulty_rank("fast-clock", 0))):
        call(words("strong", *sweep, "--out", folder, then=["--backend", "cpu"]), tmp_path, env=env)
    compare = tool_words("study", "compare", "--fail-below", 0.8, "old")
    assert "SLOWER" in call([*compare, "new"], tmp_path, code=1).stdout
    assert "PASSED" in call([*compare, "old"], tmp_path).stdout
