"""The manual's runs, studies and benchmarks, on small grids. test_slurm.py submits its jobs."""

import re
import shlex
import subprocess
import sys

import manual
import pytest
from job_tools import ROOT, call, read_rows, tool_words
from manual import PAGES

FAILURES = {"the system has no solution": 2, "iteration limit": 3, "out of memory": 4}
COMMAND = re.compile(
    r"^ *(?:\$ )?(?P<launcher>(?:mpirun|mpiexec|srun) .*?)?(?<!-pc_type )"
    r"(?:\S*/)?poisson7 (?P<words>-.*)"
    rf"(?:\npoisson7: (?P<failure>{'|'.join(FAILURES)}))?",
    re.M,
)
PYTHON = re.compile(r"^```python\n(.*?)^```", re.M | re.S)
MOST_RANKS, LONGEST_EDGE = 4, 16


def commands(page):
    return list(COMMAND.finditer(manual.code_of(page)))


def shrunk(words):
    """A later option overrides an earlier one, or an options file's."""
    if "--dry-run" in words:
        return words
    words = manual.with_value(words, "--duration", "0.1s")
    if "--find-max" in words or "--diagnose" in words:
        words = [*words, "--arena", "2MB"]
    if "-p" in words:
        at = words.index("-p") + 1
        edges = [min(int(edge), LONGEST_EDGE) for edge in words[at : at + 3]]
        return [*words[:at], *edges, *words[at + 3 :]]
    return [*words, "-p", *[LONGEST_EDGE] * 3] if "--options" in words else words


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_turn(command, tmp_path, page):
    (tmp_path / "inputs").symlink_to(ROOT / "inputs")
    for shown in commands(page):
        words = shlex.split(shown["words"], comments=True)
        count = re.search(r"-np? +(\d+)", shown["launcher"] or "")
        ranks = min(int(count[1]), MOST_RANKS) if count else 1
        line = command(*(words if shown["failure"] else shrunk(words)), ranks=ranks)
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert done.returncode == FAILURES.get(shown["failure"], 0), shown[0] + "\n" + done.stderr
        assert (shown["failure"] or "") in done.stderr
    for script in PYTHON.findall(page.read_text()):
        if "import h5py" in script:
            subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=60)


def test_the_studies_and_benchmarks_run_in_turn(command, tmp_path):
    launcher, _, _, program, *backend = command()
    own = ["--program", program, "--launcher", f"{launcher} -n {{ranks}}", "--repeats", 1]
    lines = manual.shown("./setup.sh study", "poisson7-study", "poisson7-benchmark")
    for words in lines:
        tool, *words = words[1:] if words[0] == "./setup.sh" else words
        words = manual.with_value(manual.with_value(words, "--sizes", 8), "--arena", "1MiB")
        if tool == "poisson7-benchmark":
            assert (
                f"| {words[0]} |"
                in call(tool_words("benchmark", *own, *backend, *words), tmp_path).stdout
            )
            continue
        words = manual.with_value(words, "--fail-below", 1e-9)  # the clock must not decide
        if words[0] != "compare":
            words = [words[0], *own, *words[1:], *([] if "--" in words else ["--"]), *backend]
        assert "index.html" in call(tool_words("study", *words), tmp_path).stdout
    statuses = [row["status"] for path in tmp_path.glob("*/results.csv") for row in read_rows(path)]
    assert len(statuses) > len(lines) and set(statuses) == {"converged"}
