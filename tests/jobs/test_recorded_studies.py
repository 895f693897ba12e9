"""Comparisons and pictures of studies whose reports are written here, so that no clock counts."""

import io
import json

import matplotlib.image
import numpy as np
import pytest
from job_tools import ROOT, call, tool_words
from p7study import hosts, regression, study
from p7study.results import collect
from study_pages import AWKWARD, Page

REPORT = json.loads((ROOT / "tests/app/samples/report-v1.json").read_text())  # 4,096 unknowns
NOT_CONVERGED = None


def record(folder, seconds, size="16", **keys):
    """A study in the files and names of release 0.1.0, from the times of each rank count's runs."""
    plan = {"kind": "strong", "name": folder.name, "ranks": list(seconds), "sizes": [size]}
    plan |= {"settings": [""], "arguments": [], "repeats": 3, "rounds": 2}
    folder.mkdir()
    (folder / "study.json").write_text(
        json.dumps({"format_version": 1, "plan": plan, "inputs": {}})
    )
    for ranks, times in seconds.items():
        for repeat, time in enumerate(times, 1):
            report = REPORT | {"ranks": ranks, "computing_ranks": ranks} | keys
            report |= {"setup_seconds": 0.25 * (time or 1), "solve_seconds": 0.75 * (time or 1)}
            status = "converged" if time else "not_converged"
            run = folder / "runs" / f"np{ranks}-49dbab7fbf6e-{repeat}"
            run.mkdir(parents=True)
            outcome = {"status": status, "message": "", "report": report}
            (run / "outcome.json").write_text(json.dumps(outcome))
    return study.load(folder)


@pytest.mark.parametrize(
    ("name", "old", "new", "key"),
    [
        ("study.json", '"repeats": 3', '"repeats": "3"', "repeats"),
        ("study.json", '"sizes": ["16"]', '"sizes": [16]', "sizes"),
        ("study.json", '"plan"', '"other"', "kind"),
        ("study.json", '"inputs": {}', '"inputs": null', "inputs"),
        ("outcome.json", '{"status"', '{"other"', "status"),
        ("outcome.json", '"solve_seconds"', '"other"', "solve_seconds"),
        ("outcome.json", '"peak_bytes"', '"other"', "peak_bytes"),
    ],
)
def test_a_file_that_was_edited_wrongly_is_named(tmp_path, name, old, new, key):
    record(tmp_path / "edited", {1: [1]})
    (path,) = tmp_path.rglob(name)
    path.write_text(path.read_text().replace(old, new))
    done = call(tool_words("study", "page", "edited"), tmp_path, code=2)
    assert f"{name} is damaged: its '{key}'" in done.stderr


def compare(folder, *words, code):
    return call(tool_words("study", "compare", *words), folder, code)


def test_a_slower_study_fails_and_a_study_passes_against_itself(tmp_path):
    record(tmp_path / "old", {1: [0.004, 0.002, 0.008], 2: [0.001] * 3})
    record(tmp_path / "new", {1: [0.008, 0.016, 0.001], 2: [0.001] * 3})
    text = compare(tmp_path, "old", "new", "--fail-below", 0.8, code=1).stdout
    first, second = (" ".join(line.split()) for line in text.splitlines() if "16³" in line)
    assert first.endswith(
        "1 rank 1.024 0.512 to 2.048 in 3 runs 0.512 0.256 to 4.096 in 3 runs 0.500 SLOWER"
    )
    assert second.endswith("1.000 ok") and "FAILED: 1 of 2" in text
    page = Page(tmp_path / "study-comparison")
    assert "0.256 to 4.096" in page.text and "FAILED" in page.text and "Time" in page.images
    assert "PASSED" in compare(tmp_path, "new", "new", "--fail-below", 1, code=0).stdout


@pytest.mark.parametrize(
    ("old", "new", "verdicts"),
    [
        ({1: [1]}, {1: [1.24]}, ["ok"]),
        ({1: [1]}, {1: [1.26]}, ["SLOWER"]),
        ({1: [1]}, {1: [1, 9, 1]}, ["ok"]),
        ({1: [1], 2: [1]}, {1: [1]}, ["ok", "MISSING"]),
        ({1: [1], 2: [1]}, {1: [], 2: [1]}, ["MISSING", "ok"]),
        ({1: [1]}, {1: [1, NOT_CONVERGED]}, ["MISSING"]),
        ({1: [1]}, {1: [1], 2: [9]}, ["ok", "no baseline"]),
        ({1: [1], 2: [NOT_CONVERGED]}, {1: [1], 2: [NOT_CONVERGED]}, ["ok", "no baseline"]),
    ],
)
def test_verdicts(tmp_path, old, new, verdicts):
    changes = regression.changes(record(tmp_path / "a", old), record(tmp_path / "b", new))
    comparison = regression.Comparison(changes, [], 0.8)
    assert [row[-1] for row in comparison.table()[1:]] == verdicts
    assert comparison.failures == sum(map(str.isupper, verdicts))
    assert regression.Comparison(changes, [], None).failures == 0


def test_a_size_may_be_written_either_way(tmp_path):
    old, new = record(tmp_path / "a", {1: [1]}), record(tmp_path / "b", {1: [2]}, "16x16x16")
    assert [change.ratio for change in regression.changes(old, new)] == [0.5]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("full --fail-below 0.8", "needs two studies"),
        ("empty full --fail-below 0.8", "no rate to compare with"),
        ("full full --fail-below nan", "not a positive number"),
    ],
)
def test_a_comparison_that_could_not_fail_is_refused(tmp_path, words, cause):
    record(tmp_path / "full", {1: [1]})
    record(tmp_path / "empty", {1: []})
    assert cause in compare(tmp_path, *words.split(), code=2).stderr


def machine(names, slowdowns):
    """Report keys for four ranks on each host, of which some are slow."""
    ranks = [{"rank": k, "host": names[k // 4], "uuid": f"GPU-{k}"} for k in range(4 * len(names))]
    return {
        "per_rank": [
            r | {"work": 9, "compute_seconds": slowdowns.get(r["rank"], 1)} for r in ranks
        ],
        "outliers": [
            ranks[k] | {"reason": f"<i>{by} times slower", "slowdown": by}
            for k, by in slowdowns.items()
        ],
    }


def test_the_page_names_outliers_and_keeps_their_hosts_as_text(tmp_path):
    record(tmp_path / "s", {8: [1, 1]}, **machine(["sound", AWKWARD], {6: 4, 5: 2}))
    call(tool_words("study", "page", "s"), tmp_path)
    page = Page(tmp_path / "s")
    assert page.images["Ranks by host"] == (tmp_path / "s/plots/hosts.png").read_bytes()
    assert page.text.index(f"{AWKWARD}6GPU-62") < page.text.index(f"{AWKWARD}5GPU-52")
    assert "<i>4 times slower" in page.text and not {"script", "i"} & page.tags


def test_one_slow_rank_shows_among_hundreds_of_hosts(tmp_path):
    """Its mark is high up and two thirds of the way along, as node400 of 600 is."""
    names = sorted(f"node{k}" for k in range(600))

    def red_pixels(name, slowdowns):
        curves = collect([record(tmp_path / name, {2400: [1]}, **machine(names, slowdowns))])
        png = hosts.plot_hosts("hosts", "", *hosts.launch_to_draw(curves)).png
        pixels = matplotlib.image.imread(io.BytesIO(png))
        red = (pixels[..., 0] > 0.6) & (pixels[..., 1] < 0.1)
        return np.argwhere(red) / red.shape

    assert len(red_pixels("sound", {})) == 0
    spots = red_pixels("slow", {4 * names.index("node400"): 4})
    assert (np.abs(spots - [0.17, 0.67]).max(axis=1) < 0.05).sum() > 50
