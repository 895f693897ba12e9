"""The commands that the README and the manual show."""

import re
import shlex

from job_tools import ROOT

PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```\w*\n(.*?)^```|(?<=\n\n)((?:    [^\n]*\n)+)", re.M | re.S)


def code_of(page):
    blocks = "".join(fenced or indented for fenced, indented in BLOCK.findall(page.read_text()))
    return blocks.replace("\\\n", " ")


def shown(*programs):
    """The words of each line that starts one of the programs, usage patterns aside."""
    lines = (line.strip() for page in PAGES for line in code_of(page).splitlines())
    return [
        shlex.split(line, comments=True)
        for line in lines
        if line.startswith(tuple(f"{program} " for program in programs)) and "[" not in line
    ]


def with_value(words, option, *values):
    """The words with other values after the option, if they have it."""
    if option not in words:
        return words
    at = words.index(option) + 1
    return [*words[:at], *values, *words[at + len(values) :]]
