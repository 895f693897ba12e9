"""What the study tools take for a run's input, and how they write a file."""

import os
from pathlib import Path

import h5py
import pytest
from p7study.files import write_text
from p7study.inputs import digests


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ("-m A.00000", "A.00001"),
        ("--rhs=A", "A.00002"),
        ("-matrixFileName plain", "plain"),
        ("-partvec plain", "plain"),
        ("--exact plain", "plain"),
        ("--coordinates plain", "plain"),
        ("--near-null plain", "plain"),
        ("--options case", "a #1.cfg"),
        ("--options case", "A.00001"),
    ],
)
def test_every_file_that_is_read_counts(words, changed):
    for name in ("A.00000", "A.00001", "plain", "a #1.cfg", "unread"):
        Path(name).write_text("1")
    Path("case").write_text('\ufeffconfig="a #1.cfg"\r\n-r 2 -m A # -c unread\n', "utf-8")
    before = digests(words.split())
    Path("unread").write_text("22")
    assert digests(words.split()) == before
    Path(changed).write_text("22")
    assert digests(words.split()) != before


def test_an_options_file_that_is_no_text_is_left_to_the_program():
    Path("case").write_bytes(b"-m a\0/b\n")
    assert list(digests(["--options", "case"])) == ["case"]


def test_the_source_of_a_virtual_dataset_counts():
    def write_source(value):
        with h5py.File("source.h5", "w") as file:
            file["k"] = [value] * 4

    write_source(1.0)
    layout = h5py.VirtualLayout((4,), float)
    layout[:] = h5py.VirtualSource("source.h5", "k", (4,))
    with h5py.File("k.h5", "w") as file:
        file.create_virtual_dataset("coefficient", layout)
    before = digests(["--coeff", "k.h5"])
    write_source(2.0)
    assert digests(["--coeff", "k.h5"]) != before


def test_a_link_stays_and_a_read_only_file_is_kept():
    Path("link").symlink_to("file")
    write_text(Path("link"), "one")
    Path("file").chmod(0o444)
    with pytest.raises(PermissionError):
        write_text(Path("link"), "two")
    assert Path("link").is_symlink() and Path("file").read_text() == "one"
    assert sorted(os.listdir()) == ["file", "link"]
