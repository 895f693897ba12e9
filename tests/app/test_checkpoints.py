"""Checkpoints, resuming and stopping, from outside."""

import fcntl
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from background import ENDLESS, wait_until
from matrix_kinds import diffusion
from system_files import write_market

SAMPLES = Path(__file__).parent.parent / "io" / "samples"
SMALL = ("-p", 17, 19, 23)
INTO = ("--checkpoint", "saved")


def checkpoints(tmp_path):
    return sorted((tmp_path / "saved").glob("*.h5"))


def contents(tmp_path):
    return {path.name: path.read_bytes() for path in (tmp_path / "saved").iterdir()}


def iteration(path):
    with h5py.File(path) as file:
        return int(file.attrs["iteration"])


def solution(path):
    with h5py.File(path) as file:
        return file["solution"][...]


def checksum(values):
    """As the manual gives it."""
    bits = values.ravel().view(f"u{values.itemsize}").astype(np.uint64)
    z = bits + np.uint64(0xD1342543DE82EF95) * np.arange(bits.size, dtype=np.uint64)
    z += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)]:
        z = (z ^ (z >> np.uint64(shift))) * np.uint64(factor)
    return (z ^ (z >> np.uint64(31))).sum(dtype=np.uint64)


def assert_sound(path):
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 1
        for dataset in file.values():
            assert dataset.attrs["checksum"] == checksum(dataset[...])


def assert_only_sound_checkpoints(tmp_path):
    assert sorted((tmp_path / "saved").iterdir()) == checkpoints(tmp_path)
    for path in checkpoints(tmp_path):
        assert_sound(path)


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """The environment in which the folder `saved` has a fault: see faulty_disk.c."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    library = tmp_path_factory.mktemp("faulty") / "faulty_disk.so"
    source = Path(__file__).with_name("faulty_disk.c")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return lambda fault: {"LD_PRELOAD": str(library), "P7_FAULT": fault, "ASAN_OPTIONS": sanitizer}


@pytest.fixture
def two_checkpoints(run, tmp_path):
    """Of iterations 2 and 3."""
    run(*SMALL, *INTO, "--checkpoint-every", 1, "--max-iters", 3, code=3)
    assert [iteration(path) for path in checkpoints(tmp_path)] == [2, 3]
    return checkpoints(tmp_path)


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


def test_a_checkpoint_out_of_reach_is_not_taken_for_damaged(run, tmp_path):
    run(*SMALL, *INTO, "--checkpoint-every", 2, "--max-iters", 5, code=3)
    newest = checkpoints(tmp_path)[-1]
    newest.unlink()
    newest.symlink_to(tmp_path / "unmounted" / newest.name)
    assert "cannot read" in run(*SMALL, *INTO, "--resume", code=1).report["message"]
    assert newest.is_symlink()


def test_what_fits_with_checkpoints_resumes(run):
    line = (*SMALL, "--precond", "classical", *INTO, "--checkpoint-every", 3)
    needed = run(*line).report["memory"]["peak_bytes"]
    assert run(*line, "--resume", "--arena", needed).report["resumed_from_iteration"] > 0


def halve(path):
    os.truncate(path, path.stat().st_size // 2)


def flip_a_data_byte(path):
    with h5py.File(path) as file:
        at = file["x"].id.get_offset() + file["x"].nbytes - 8
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


def empty(path):
    os.truncate(path, 0)


@pytest.mark.parametrize("damage", [halve, flip_a_data_byte, empty])
def test_a_damaged_checkpoint_is_passed_over(run, tmp_path, two_checkpoints, damage):
    damage(two_checkpoints[1])
    done = run(*SMALL, *INTO, "--resume", ranks=2)
    assert done.report["resumed_from_iteration"] == 2
    assert "damaged" in done.stderr and two_checkpoints[1].name in done.stderr
    damage(two_checkpoints[0])
    before = contents(tmp_path)
    done = run(*SMALL, *INTO, "--resume", ranks=2, code=2)
    assert "sound" in done.report["message"] and "HDF5-DIAG" not in done.stderr
    assert contents(tmp_path) == before


def test_a_damaged_checkpoint_does_not_count_as_kept(run, tmp_path):
    run(*SMALL, *INTO, "--checkpoint-every", 2, "--max-iters", 4, code=3)
    halve(checkpoints(tmp_path)[1])
    (tmp_path / "saved" / "mine.h5").write_text("not a checkpoint")
    run(*SMALL, *INTO, "--resume", "--max-iters", 3, code=3)
    (tmp_path / "saved" / "mine.h5").unlink()
    assert [iteration(path) for path in checkpoints(tmp_path)] == [2, 3]


def test_foreign_checkpoints_are_refused_untouched(run, tmp_path, two_checkpoints):
    before = contents(tmp_path)
    assert "--resume" in run(*SMALL, *INTO, ranks=2, code=2).report["message"]
    for other in [("-p", 19, 17, 23), (*SMALL, "--coeff", "jump:2"), (*SMALL, "--rhs", "random")]:
        assert "another problem" in run(*other, *INTO, "--resume", code=2).report["message"]
    assert contents(tmp_path) == before
    with h5py.File(two_checkpoints[1], "r+") as file:
        file.attrs["format_version"] = 2
    assert "version 2" in run(*SMALL, *INTO, "--resume", code=2).report["message"]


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


def test_readers_and_their_locks_are_no_obstacle(run, tmp_path, two_checkpoints):
    with h5py.File(two_checkpoints[0]) as reader, two_checkpoints[1].open("rb") as locked:
        fcntl.flock(locked, fcntl.LOCK_EX)
        run(*SMALL, *INTO, "--resume", "--checkpoint-every", 1, ranks=2)
        assert not two_checkpoints[0].exists()
        assert reader["x"].attrs["checksum"] == checksum(reader["x"][...])


def test_a_second_run_is_kept_out_of_a_folder_in_use(run, start, tmp_path):
    job = start(*ENDLESS, *INTO, "--threads", 1)
    job.wait_for(lambda: "iteration" in job.log.read_text())
    assert "another run" in run(*SMALL, *INTO, "--resume", ranks=2, code=2).report["message"]
    assert contents(tmp_path) == {}
    job.kill()
    run(*SMALL, *INTO, ranks=2)


@pytest.mark.parametrize("folder", ["file/saved", "file"])
def test_an_unusable_folder_fails_before_set_up(run, tmp_path, folder):
    (tmp_path / "file").touch()
    report = run(*SMALL, "--checkpoint", folder, ranks=2, code=1).report
    assert folder in report["message"] and not report.get("levels")


def test_a_folder_without_permission_fails_before_set_up(run, faulty):
    report = run(*SMALL, *INTO, ranks=2, code=1, env=faulty("read-only")).report
    assert "saved" in report["message"] and not report.get("levels")


@pytest.mark.parametrize(
    ("fault", "ranks"),
    [("full", 2), ("full-on-write", 1), ("full-on-write", 8), ("full-on-flush", 2)],
)
def test_a_full_disk_leaves_earlier_checkpoints(
    run, tmp_path, two_checkpoints, faulty, fault, ranks
):
    before = contents(tmp_path)
    options = (*SMALL, *INTO, "--resume", "--checkpoint-every", 1)
    done = run(*options, ranks=ranks, code=1, env=faulty(fault))
    assert "cannot write saved/checkpoint" in done.report["message"]
    assert contents(tmp_path) == before


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_file_system_without_locks_works(run, tmp_path, two_checkpoints, faulty, ranks):
    run(*SMALL, *INTO, "--resume", "--checkpoint-every", 2, ranks=ranks, env=faulty("no-locks"))
    assert iteration(checkpoints(tmp_path)[0]) > 3
    assert_only_sound_checkpoints(tmp_path)


def forwards(launcher, number):
    script = f"trap 'echo got; exit' {int(number)}; echo up; sleep 10 >&- 2>&- & wait"
    with subprocess.Popen([*launcher, "sh", "-c", script], stdout=subprocess.PIPE) as probe:
        probe.stdout.readline()
        probe.send_signal(number)
        return b"got" in probe.stdout.read()


@pytest.mark.parametrize(
    ("number", "target"),
    [(signal.SIGUSR1, None), (signal.SIGUSR1, 2), (signal.SIGTERM, 1), (signal.SIGINT, 0)],
)
def test_a_signal_stops_all_ranks_with_a_checkpoint(start, command, tmp_path, number, target):
    if target is None and not forwards(command()[:3], number):
        pytest.skip("this launcher does not pass the signal on to any program")
    job = start(*ENDLESS, *INTO, ranks=3)
    job.wait_for(lambda: "iteration" in job.log.read_text())
    os.kill(job.process.pid if target is None else job.ranks()[target], number)
    report = job.stopped_report()
    assert "--resume" in report["message"]
    assert_only_sound_checkpoints(tmp_path)
    if number != signal.SIGINT:
        assert iteration(checkpoints(tmp_path)[-1]) == report["iterations"]


def test_ctrl_c_to_the_launcher_leaves_no_partial_file(start, tmp_path, faulty):
    """The write takes longer than Open MPI's launcher waits, as it does by default."""
    env = {**faulty("slow"), "OMPI_MCA_odls_base_sigkill_timeout": "1"}
    job = start(*ENDLESS, *INTO, "--checkpoint-every", 1, ranks=2, env=env)
    job.wait_for(lambda: "iteration    1" in job.log.read_text())
    job.process.send_signal(signal.SIGINT)
    job.process.wait(120)
    wait_until(lambda: not job.ranks())
    assert_only_sound_checkpoints(tmp_path)


def test_a_stop_in_set_up_keeps_the_steps_done(run, start, tmp_path):
    """Its solves hardly iterate, so nearly all of this run is set-up."""
    steps = ("-p", 24, 24, 24, "--tol", 0.5, *INTO, "--steps")
    job = start(*steps, 1000000, ranks=2)
    job.wait_for(lambda: "Step    2" in job.log.read_text())
    os.kill(job.ranks()[1], signal.SIGUSR1)
    job.stopped_report()
    with h5py.File(checkpoints(tmp_path)[-1]) as file:
        step = int(file.attrs["step"])
    rest = run(*steps, step + 2, "--resume").report
    assert step >= 2 and [entry["step"] for entry in rest["steps"]] == [step, step + 1]


def test_deadlines_stop_in_time(run, tmp_path):
    report = run(*SMALL, *INTO, "--time-limit", "0.001s", ranks=2, code=5).report
    assert "time limit" in report["message"] and not report.get("levels")
    assert run(*SMALL, *INTO, "--resume").report["resumed_from_iteration"] == 0
    shutil.rmtree(tmp_path / "saved")
    ending = {"SLURM_JOB_END_TIME": str(int(time.time()) + 3)}
    report = run(*ENDLESS, *INTO, ranks=2, code=5, env=ending).report
    assert "Slurm" in report["message"]
    assert_only_sound_checkpoints(tmp_path)


@pytest.mark.parametrize("ranks", [1, 3])
def test_penalty_rows_do_not_hide_a_solve_from_its_limit(run, tmp_path, ranks):
    """The residual meets its test at once, and all the work is for the error in x."""
    penalty = 1e20 * (np.arange(400 * 400) < 400)
    a = write_market(tmp_path / "a.mtx", diffusion(np.ones((400, 400, 1))) + sp.diags(penalty))
    b = write_market(tmp_path / "b.mtx", penalty + 1e-3)
    method = ("--precond", "jacobi", "--solver", "gmres", "--max-iters", 10**6, "--share-gpu")
    began = time.monotonic()
    run("-m", a, "--rhs", b, *method, *INTO, "--time-limit", "3s", ranks=ranks, code=5)
    assert time.monotonic() - began < 30 and checkpoints(tmp_path)


DIVERGING = ("--solver", "richardson", "--precond", "none")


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
def test_a_limit_that_allows_no_progress_says_so(run, two_checkpoints, ranks):
    for folder in ("saved", "new", "new"):
        line = (*SMALL, "--checkpoint", folder, "--resume", "--time-limit", "0.001s")
        report = run(*line, ranks=ranks, code=5).report
        assert report["limit_too_short"] and "allows no progress" in report["message"]
        assert "run again" not in report["message"]


def test_a_limit_that_allows_progress_says_to_run_again(run):
    report = run(*ENDLESS, *INTO, "--resume", "--time-limit", "4s", code=5).report
    assert report["limit_too_short"] == (report["iterations"] == 0)
    assert ("run again" in report["message"]) == (report["iterations"] > 0)


@pytest.mark.parametrize("ranks", [1, 3])
def test_rounds_that_are_done_are_not_repeated(run, start, ranks):
    job = start(*SMALL, *INTO, "-r", 1000000, ranks=ranks)
    job.wait_for(lambda: "Round   3" in job.log.read_text())
    os.kill(job.ranks()[0], signal.SIGUSR1)
    first = job.stopped_report()
    assert first["unknowns_per_second"] is None and "unknowns/s" not in job.log.read_text()
    done = sum(one["relative_residual"] <= 1e-8 for one in first["rounds"])
    rest = run(*SMALL, *INTO, "--resume", "-r", done + 2, ranks=ranks).report
    assert len(rest["rounds"]) == 2
    assert rest["rounds"][-1]["timed_iterations"] == rest["iterations"]
    assert rest["unknowns_per_second"] > 0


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


def test_fifty_kills_lose_nothing(run, start, tmp_path):
    """With a checkpoint after every iteration, most kills land in a write."""
    problem = ("-p", 20000, 2, 1, "--bc", "dirichlet,neumann,neumann", "--precond", "none")
    problem += ("--solver", "cg")
    saving = (*problem, *INTO, "--resume", "--max-iters", 1000000, "--checkpoint-every", 1)
    moments = random.Random(1)
    reached, in_a_write = 0, 0
    for _ in range(50):
        before = checkpoints(tmp_path)
        job = start(*saving, ranks=2)
        job.wait_for(lambda before=before: checkpoints(tmp_path) != before)
        time.sleep(moments.uniform(0, 0.02))
        job.kill()
        assert "damaged" not in job.log.read_text()
        in_a_write += any((tmp_path / "saved").glob("*.partial"))
        for path in checkpoints(tmp_path):
            assert_sound(path)
        assert iteration(checkpoints(tmp_path)[-1]) > reached
        reached = iteration(checkpoints(tmp_path)[-1])
    assert in_a_write > 0
    limit = ("--max-iters", reached + 5)
    rest = run(*problem, *INTO, "--resume", *limit, ranks=2, code=3).report
    assert rest["resumed_from_iteration"] == reached
    assert (
        rest["residual_history"]
        == run(*problem, *limit, ranks=2, code=3).report["residual_history"]
    )
    assert_only_sound_checkpoints(tmp_path)
