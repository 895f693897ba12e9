"""Where things lie, and files that appear whole or not at all."""

import contextlib
import errno
import fcntl
import json
import os
import shutil
import stat
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn, TypeVar, get_args, get_origin, get_type_hints

JOBS = Path(__file__).resolve().parents[1]
Json = dict[str, Any]
Record = TypeVar("Record")
PARTIAL = ".????????.poisson7.partial"
ABANDONED_SECONDS = 60  # no write of these small files takes as long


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


def is_empty(folder: Path) -> bool:
    """Also if it is missing, or holds only what a killed command had begun to write."""
    return not folder.exists() or all(path.match(PARTIAL) for path in folder.iterdir())


@contextlib.contextmanager
def occupy(folder: Path, option: str = "--out") -> Iterator[None]:
    """Makes the folder and keeps other commands out of it, as far as the file system has locks."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if isinstance(error, BlockingIOError):
                raise Refused(f"another command is using {folder}: use {option}") from error
        yield
    finally:
        os.close(lock)


def write_bytes(path: Path, content: bytes) -> None:
    """Under a name of its own, flushed, then renamed. A link stays; a read-only file is kept."""
    target = path.resolve()
    if target.exists() and not (target.stat().st_mode & stat.S_IWUSR and target.is_file()):
        raise PermissionError(errno.EACCES, "read-only or not a regular file", str(path))
    for old in target.parent.glob(PARTIAL):
        with contextlib.suppress(OSError):
            if time.time() - old.stat().st_mtime > ABANDONED_SECONDS:
                old.unlink()
    partial = target.with_name(PARTIAL.replace("????????", uuid.uuid4().hex[:8]))
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="replace"))


def write_json(path: Path, value: Json) -> None:
    write_text(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def read_json(path: Path) -> Json:
    """Asking for a key that the file lacks, at any depth, names the file."""

    class Stored(Json):
        def __missing__(self, key: str) -> NoReturn:
            raise Refused(f"{path} is damaged: its {key!r} is missing")

    try:
        return Stored(json.loads(path.read_bytes(), object_hook=Stored))
    except (ValueError, TypeError) as error:
        raise Refused(f"{path} is damaged: {error}") from error


def has_type(value: Any, kind: Any) -> bool:
    """For plain types, and lists and dictionaries of them."""
    if kind is Any:
        return True
    if not isinstance(value, get_origin(kind) or kind):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not get_args(kind) or all(has_type(item, get_args(kind)[-1]) for item in items)


def stored_record(record: type[Record], stored: Any, path: Path) -> Record:
    """The dataclass whose fields `stored` holds, as read from the file `path`."""
    fields = get_type_hints(record)
    for name, kind in fields.items():
        if not isinstance(stored, dict) or not has_type(stored.get(name), kind):
            raise Refused(f"{path} is damaged: its {name!r} is missing or of another type")
    return record(**{name: stored[name] for name in fields})
