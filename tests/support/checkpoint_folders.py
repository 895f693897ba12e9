"""The folder `saved` into which tests have the program write its checkpoints."""

import h5py
import numpy as np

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
