"""Starting a program under an MPI launcher, and ending it."""

import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from p7study.files import Refused

MPIRUN = "mpirun --bind-to none -np {ranks}"


def split_words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise Refused(f"cannot split {text!r} into words: {error}") from error


def launcher_words(template: str, ranks: int) -> list[str]:
    if "{ranks}" not in template:
        raise Refused(f"the launcher must hold {{ranks}}, as in {MPIRUN!r}")
    return split_words(template.replace("{ranks}", str(ranks)))


def run_logged(words: Sequence[str], log: Path, env: Mapping[str, str], minutes: int) -> int:
    """Gives the exit code. The launcher has its own session, so that Ctrl-C reaches it as one
    SIGTERM: on a second signal mpirun would leave its ranks behind."""
    with log.open("wb") as file:
        process = subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=subprocess.STDOUT,
            env=env,
            start_new_session=True,
        )
        try:
            return process.wait(60 * minutes)
        except subprocess.TimeoutExpired:
            file.write(f"ended after the limit of {minutes} minutes\n".encode())
        finally:
            process.terminate()
            process.wait()
    return process.returncode


def run_command(name: str, work: Callable[[], int]) -> int:
    """Turns what ends a command early into one line and an exit code."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        return work()
    except KeyboardInterrupt:
        print(f"{name}: interrupted", file=sys.stderr)
        return 5
    except (Refused, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2 if isinstance(error, Refused) else 1
