"""Resuming from checkpoints, and which of them are kept."""

import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from background import ENDLESS
from checkpoint_folders import (
    INTO,
    SMALL,
    assert_only_sound_checkpoints,
    checkpoints,
    iteration,
    solution,
)

SAMPLES = Path(__file__).parent.parent / "io" / "samples"
DIVERGING = ("--solver", "richardson", "--precond", "none")


@pytest.mark.parametrize(
    ("options", "ranks"),
    [((), 3), (("--precond", "structured", "--coeff", "lognormal:1"), 2), (("--bc", "neumann"), 1)],
)
def test_the_same_ranks_go_on_bit_for_bit(run, tmp_path, options, ranks):
    whole = run(*SMALL, *options, "--output", "whole.h5", ranks=ranks).report
    first = run(*SMALL, *options, *INTO, "--resume", "--max-iters", 4, ranks=ranks, code=3).report
    assert_only_sound_checkpoints(tmp_path)
    assert first["checkpoints"]["bytes"] == checkpoints(tmp_path)[0].stat().st_size
    assert first["memory"]["peak_bytes"] <= whole["memory"]["peak_bytes"]
    rest = run(*SMALL, *options, *INTO, "--resume", "--output", "rest.h5", ranks=ranks).report
    assert rest["resumed_from_iteration"] == 4
    assert rest["residual_history"] == whole["residual_history"]
    assert np.array_equal(solution(tmp_path / "rest.h5"), solution(tmp_path / "whole.h5"))


def test_other_rank_counts_reach_the_same_solution(run, tmp_path):
    run(*SMALL, "--output", "whole.h5")
    run(*SMALL, *INTO, "--share-gpu", "--max-iters", 2, ranks=4, code=3)
    run(*SMALL, *INTO, "--resume", "--share-gpu", "--max-iters", 5, ranks=3, code=3)
    last = run(*SMALL, *INTO, "--resume", "--output", "rest.h5").report
    assert last["resumed_from_iteration"] == 5
    assert len(last["residual_history"]) == last["iterations"] + 1
    assert 1e-11 < last["relative_residual"] <= 1e-8
    np.testing.assert_allclose(*map(solution, [tmp_path / "rest.h5", tmp_path / "whole.h5"]), 1e-6)


def test_a_matrix_resumes_under_another_partition_and_method(run, tmp_path):
    run("-p", 9, 8, 7, "--write-matrix", "a.mtx", "--output", "whole.h5")
    np.random.default_rng(1).integers(0, 3, 9 * 8 * 7, dtype=np.int32).tofile(tmp_path / "parts")
    run(
        "-m",
        "a.mtx",
        "-partvec",
        "parts",
        *INTO,
        "--max-iters",
        1,
        "--precond",
        "jacobi",
        ranks=3,
        code=3,
    )
    rest = run("-m", "a.mtx", *INTO, "--resume", "--solver", "gmres", "--output", "x.h5", ranks=2)
    assert rest.report["resumed_from_iteration"] == 1
    whole = solution(tmp_path / "whole.h5").ravel()
    np.testing.assert_allclose(solution(tmp_path / "x.h5"), whole, 1e-6)
    run("-p", 9, 8, 7, "--aniso", "1,1,2", "--write-matrix", "a.mtx")
    assert "another problem" in run("-m", "a.mtx", *INTO, "--resume", code=2).report["message"]


def test_a_later_step_goes_on_bit_for_bit(run, tmp_path):
    steps = (*SMALL, "--coeff", "jump:10", "--steps", 4, *INTO, "--checkpoint-every", 3)
    whole = run(*steps, "--checkpoint-keep", 99, "--output", "whole.h5", ranks=2).report
    for path in checkpoints(tmp_path):
        with h5py.File(path) as file:
            later = (file.attrs["step"], file.attrs["iteration"]) > (2, 3)
        if later:
            path.unlink()
    assert "--steps" in run(*steps, "--resume", "--steps", 2, code=2).report["message"]
    rest = run(*steps, "--resume", "--output", "rest.h5", ranks=2).report
    assert [step["step"] for step in rest["steps"]] == [2, 3]
    assert rest["iterations"] == whole["iterations"]
    assert np.array_equal(solution(tmp_path / "rest.h5"), solution(tmp_path / "whole.h5"))


def test_a_resumed_run_rebuilds_by_the_first_rate(run, tmp_path):
    steps = (*SMALL, *INTO, "--checkpoint-every", 5, "--checkpoint-keep", 1, "--steps")
    first = run(*steps, 2).report["steps"][0]
    with h5py.File(checkpoints(tmp_path)[-1], "r+") as file:
        digits = -np.log10(first["relative_residual"])
        assert file.attrs["fresh_rate"] == pytest.approx(digits / first["iterations"])
        file.attrs["fresh_rate"] *= 2
    rest = run(*steps, 4, "--resume").report
    assert [step["reused"] for step in rest["steps"]] == [True, False, True]


def test_a_solution_that_cannot_be_written_is_kept(command, run, tmp_path):
    line = ("-p", 16, 16, 16, "--steps", 1000, *INTO, "--output", "gone/x.h5")
    line += ("--stop-rule", "initial")
    (tmp_path / "gone").mkdir()
    with subprocess.Popen(command(*line), cwd=tmp_path, stdout=subprocess.PIPE, text=True) as job:
        next(row for row in job.stdout if row.startswith("Step"))
        (tmp_path / "gone").rmdir()
        job.communicate(timeout=120)
    assert job.returncode == 1
    (tmp_path / "gone").mkdir()
    rest = run(*line, "--resume").report
    assert [step["step"] for step in rest["steps"]] == [999]
    assert rest["iterations"] == rest["resumed_from_iteration"]


def test_outputs_may_lie_in_a_new_checkpoint_folder_or_behind_a_link(run, tmp_path):
    run(*SMALL, *INTO, "--output", "saved/x.h5")
    (tmp_path / "link.h5").symlink_to("saved/x.h5")
    run("-p", 2, 2, 2, "--output", "link.h5", ranks=2)
    assert (tmp_path / "link.h5").is_symlink()
    assert solution(tmp_path / "saved" / "x.h5") == pytest.approx(np.full((2, 2, 2), 1 / 3))


def test_what_fits_with_checkpoints_resumes(run):
    line = (*SMALL, "--precond", "classical", *INTO, "--checkpoint-every", 3)
    needed = run(*line).report["memory"]["peak_bytes"]
    assert run(*line, "--resume", "--arena", needed).report["resumed_from_iteration"] > 0


def test_a_checkpoint_of_format_1_still_opens(run, tmp_path):
    (tmp_path / "saved").mkdir()
    shutil.copy(SAMPLES / "checkpoint-1.h5", tmp_path / "saved/checkpoint-0000000000-0000000002.h5")
    done = run("-p", 4, 3, 2, "--coeff", "lognormal:1", *INTO, "--resume", ranks=2).report
    assert done["resumed_from_iteration"] == 2
    with h5py.File(SAMPLES / "checkpoint-1.h5") as file:
        assert done["residual_history"][:2] == list(file["history"][:2])


def test_resumed_steps_need_no_more_memory(run):
    line = ("-p", 40, 40, 40, "--steps", 4, "--all-double", *INTO)
    whole = run(*line, "--checkpoint-every", 5).report
    rest = run(*line, "--resume").report
    assert rest["relative_residual"] == whole["relative_residual"]
    assert rest["memory"]["peak_bytes"] <= 1.02 * whole["memory"]["peak_bytes"]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(("every", "keep"), [(7, 2), (1, 1)])
def test_a_diverging_run_keeps_the_best_checkpoint(
    run, tmp_path, two_checkpoints, ranks, every, keep
):
    best = two_checkpoints[1].read_bytes()
    saving = (*SMALL, *INTO, "--resume", "--checkpoint-every", every, "--checkpoint-keep", keep)
    for _ in range(2):
        assert "diverge" in run(*saving, *DIVERGING, ranks=ranks, code=3).report["message"]
        assert two_checkpoints[1].read_bytes() == best
        assert 1 < len(checkpoints(tmp_path)) <= keep + 1
    rest = run(*saving).report
    assert rest["resumed_from_iteration"] == 3 and "diverged" in rest["warnings"][0]
    assert rest["residual_history"] == run(*SMALL).report["residual_history"]
    assert len(checkpoints(tmp_path)) == keep


def test_another_solvers_checkpoint_yields_only_to_a_lower_residual(run, tmp_path):
    line = ("-p", 400, *ENDLESS[2:], *INTO, "--resume", "--checkpoint-every", 1, "--max-iters")
    run(*line, 1, "--solver", "gmres", code=3)
    history = run(*line, 5, code=3).report["residual_history"]
    assert min(history[2:]) > history[1]
    assert [iteration(path) for path in checkpoints(tmp_path)] == [1, 4, 5]


def test_a_folder_of_diverged_checkpoints_begins_afresh(run):
    run(*SMALL, *INTO, *DIVERGING, code=3)
    rest = run(*SMALL, *INTO, "--resume", ranks=3).report
    assert rest["resumed_from_iteration"] == 0 and max(rest["residual_history"]) < 10


def test_a_rise_under_cg_is_no_divergence(run, tmp_path):
    line = ("-p", 400, *ENDLESS[2:], *INTO, "--resume", "--checkpoint-every", 1)
    history = run(*line, "--max-iters", 5, code=3).report["residual_history"]
    assert min(history[1:]) > history[0]
    assert [iteration(path) for path in checkpoints(tmp_path)] == [4, 5]
    assert run(*line, ranks=3).report["resumed_from_iteration"] == 5


def test_a_read_only_checkpoint_is_not_pruned(run, two_checkpoints):
    two_checkpoints[0].chmod(0o444)
    run(*SMALL, *INTO, "--resume", "--checkpoint-every", 1)
    assert [path.exists() for path in two_checkpoints] == [True, False]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_resumed_solve_has_no_rate(run, tmp_path, two_checkpoints, ranks):
    (tmp_path / "timed.cfg").write_text(
        "config_version=2,solver=PCG,preconditioner=BLOCK_JACOBI,obtain_timings=1"
    )
    done = run(*SMALL, *INTO, "--resume", "-c", "timed.cfg", "--tol", 1e-6, ranks=ranks)
    report = done.report
    assert report["unknowns_per_second"] is None and "unknowns/s" not in done.stdout
    timed = report["iterations"] - 3
    assert (
        report["rounds"][0]["timed_iterations"] == report["steps"][0]["timed_iterations"] == timed
    )
    printed = float(done.stdout.split("solve(per iteration):")[1].split()[0])
    assert printed == pytest.approx(report["solve_seconds"] / timed, rel=1e-4)


def test_checkpoints_by_time(start, tmp_path):
    job = start(*ENDLESS, *INTO, "--checkpoint-every", "0.05s", ranks=2)
    job.wait_for(lambda: len(checkpoints(tmp_path)) >= 2)
    job.kill()
    assert iteration(checkpoints(tmp_path)[0]) < iteration(checkpoints(tmp_path)[-1])
