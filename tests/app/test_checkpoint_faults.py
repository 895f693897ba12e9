"""Damaged and foreign checkpoints, faulty disks and kills lose nothing."""

import fcntl
import os
import random
import time

import h5py
import pytest
from background import ENDLESS
from checkpoint_folders import (
    INTO,
    SMALL,
    assert_only_sound_checkpoints,
    assert_sound,
    checkpoints,
    checksum,
    contents,
    iteration,
)


def test_a_checkpoint_out_of_reach_is_not_taken_for_damaged(run, tmp_path):
    run(*SMALL, *INTO, "--checkpoint-every", 2, "--max-iters", 5, code=3)
    newest = checkpoints(tmp_path)[-1]
    newest.unlink()
    newest.symlink_to(tmp_path / "unmounted" / newest.name)
    assert "cannot read" in run(*SMALL, *INTO, "--resume", code=1).report["message"]
    assert newest.is_symlink()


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


def test_a_folder_without_permission_fails_before_set_up(run, faulty_disk):
    report = run(*SMALL, *INTO, ranks=2, code=1, env=faulty_disk("read-only")).report
    assert "saved" in report["message"] and not report.get("levels")


@pytest.mark.parametrize(
    ("fault", "ranks"),
    [("full", 2), ("full-on-write", 1), ("full-on-write", 8), ("full-on-flush", 2)],
)
def test_a_full_disk_leaves_earlier_checkpoints(
    run, tmp_path, two_checkpoints, faulty_disk, fault, ranks
):
    before = contents(tmp_path)
    options = (*SMALL, *INTO, "--resume", "--checkpoint-every", 1)
    done = run(*options, ranks=ranks, code=1, env=faulty_disk(fault))
    assert "cannot write saved/checkpoint" in done.report["message"]
    assert contents(tmp_path) == before


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_file_system_without_locks_works(run, tmp_path, two_checkpoints, faulty_disk, ranks):
    run(
        *SMALL, *INTO, "--resume", "--checkpoint-every", 2, ranks=ranks, env=faulty_disk("no-locks")
    )
    assert iteration(checkpoints(tmp_path)[0]) > 3
    assert_only_sound_checkpoints(tmp_path)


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
