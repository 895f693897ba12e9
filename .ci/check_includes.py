"""Checks that includes point one way, and that CUDA, HDF5 and Scotch stay in their folders.

Usage: check_includes.py FILE...
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A file includes from its own folder and from lower layers. The public headers lie in solver/.
LAYERS = [
    ["solver"],
    ["solver/base"],
    ["solver/backend", "solver/amgx"],
    ["solver/linalg", "solver/redistribution"],
    ["solver/ilu", "solver/krylov", "solver/direct"],
    ["solver/amg"],
    ["solver/equilibration", "solver/indefinite", "solver/structured"],
    ["solver/driver"],
    ["solver/api"],
    ["solver/memory"],
    ["mesh", "io", "solver/examples"],
    ["app", "solver/adapters"],
    ["tests"],
]
HEIGHT = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
FORBIDDEN = {("solver/amg", "solver/krylov")}
CONFINED = {
    r"(cuda|cusparse|cub/|thrust/|nvtx)": "solver/backend/cuda/",
    r"(hdf5|H5)": "io/",
    r"(pt)?scotch": "io/partition/",
}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def folder_of(path: str) -> str:
    """The top folder, or the one below solver/."""
    parts = Path(path).parent.parts
    return "/".join(parts[: 2 if parts[0] == "solver" else 1])


def judge(path: str, quote: str, header: str) -> str | None:
    """Why the file may not include the header, if so."""
    own = folder_of(path)
    if quote == "<":
        for pattern, home in CONFINED.items():
            if re.match(pattern, header) and not path.startswith((home, "tests/")):
                return f"<{header}> belongs in {home}"
    elif "/" in header:
        other = folder_of(header)
        if own not in HEIGHT or other not in HEIGHT:
            return f"{own} or {other} has no layer in {__file__}"
        if own != other and (HEIGHT[other] >= HEIGHT[own] or (own, other) in FORBIDDEN):
            return f"{own} may not include from {other}"
    return None


def find_faults(path: str) -> Iterator[str]:
    for number, line in enumerate(Path(path).read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        if match and (fault := judge(path, match[1], match[2])):
            yield f"{path}:{number}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(fault for path in sys.argv[1:] for fault in find_faults(path)) or 0)
