"""Where things lie, and files that appear whole or not at all."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

JOBS = Path(__file__).resolve().parents[1]
Json = dict[str, Any]


class Refused(Exception):
    """The request cannot be carried out; the message says why."""


def find_program(given: str | None) -> str:
    """The one named, else that of this clone or installation, else the one on PATH."""
    named = given or os.environ.get("P7_PROGRAM")
    nearby = [f"{JOBS}/../build/poisson7", f"{JOBS}/../../../bin/poisson7", "poisson7"]
    for place in [named] if named else nearby:
        if found := shutil.which(place):
            return os.path.abspath(found)
    raise Refused(f"no program {named or 'poisson7'}: build it, or name it with --program")


def write_text(path: Path, text: str) -> None:
    partial = path.with_name(path.name + ".partial")
    partial.write_text(text, encoding="utf-8", errors="replace")
    partial.replace(path)


def write_json(path: Path, value: Json) -> None:
    write_text(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def read_json(path: Path) -> Json:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise Refused(f"{path} is damaged: {error}") from error
