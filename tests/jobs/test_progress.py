"""The progress of a study, and its estimate of the time left."""

import io

import pytest
from p7study.progress import progress, seconds_left


@pytest.mark.parametrize(
    ("to_do", "took", "width", "expected"),
    [
        ({0: 3, 1: 3}, {}, 1, None),
        ({0: 0, 1: 0}, {0: 1, 1: 100}, 1, None),
        ({0: 1, 1: 2}, {0: 1, 1: 100}, 1, 201),
        ({0: 0, 1: 0, 2: 2}, {0: 10, 1: 30}, 1, 40),
        ({0: 2, 1: 2, 2: 2, 3: 2}, {0: 10}, 2, 40),
        ({0: 1, 1: 3}, {0: 10, 1: 10}, 16, 30),  # a point's repeats follow each other
    ],
)
def test_the_time_left(to_do, took, width, expected):
    assert seconds_left(to_do, took, width) == expected


def shown(monkeypatch, on_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: on_terminal
    monkeypatch.setattr("sys.stdout", screen)
    with progress(4) as show:
        show(1, "news", 3725)
    return screen.getvalue()


def test_a_log_gets_whole_lines(monkeypatch):
    assert shown(monkeypatch, False) == "[1/4] news (about 1:02:05 left)\n"


def test_a_terminal_gets_a_bar_below_the_lines(monkeypatch):
    pytest.importorskip("tqdm")
    _, bar = shown(monkeypatch, True).split("[1/4] news\n")
    assert bar.startswith("\r 25%|") and "| 1/4 runs, about 1:02:05 left" in bar
