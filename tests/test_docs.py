"""The poisson7 commands in the manual run, on small grids."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```\w*\n(.*?)^```|(?<=\n\n)((?:    [^\n]*\n)+)", re.M | re.S)
COMMAND = re.compile(
    r"^ *(?:\$ )?(?P<launcher>(?:mpirun|mpiexec|srun) .*?)?(?:\S*/)?poisson7 (?P<words>-.*)"
    r"(?P<failure>\npoisson7: out of memory)?",
    re.M,
)
MOST_RANKS, LONGEST_EDGE = 4, 16


def commands(page):
    blocks = "".join(fenced or indented for fenced, indented in BLOCK.findall(page.read_text()))
    return list(COMMAND.finditer(blocks.replace("\\\n", " ")))


def shrunk(words):
    """A later option overrides an earlier one, or an options file's."""
    if "--dry-run" in words:
        return words
    if "--find-max" in words:
        return [*words, "--arena", "2MB"]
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
        assert done.returncode == (4 if shown["failure"] else 0), shown[0] + "\n" + done.stderr
