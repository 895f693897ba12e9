"""Checks a finished build against the public headers, and for circles.

Usage: check_dependencies.py BUILD

- app includes no header of solver/ but the public ones, not even through mesh or io, and uses no
  other symbol of the library.
- The shared library exports exactly what the public headers declare.
- No files depend on each other in a circle, by includes or by the symbols of their objects. A C
  source and its header count as one.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("app/", "io/", "mesh/", "solver/")
PUBLIC = {"solver/poisson7.h", "solver/poisson7_extended.h", "solver/poisson7_types.h"}
INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
DECLARATION = re.compile(r"^P7_API\b[^(;\[]*?(\w+)\s*[(;\[]", re.MULTILINE)

# For each file: those that it depends on, each with a reason.
Graph = dict[str, dict[str, str]]


def read_includes() -> Graph:
    graph: Graph = {}
    for path in (path for folder in FOLDERS for path in (ROOT / folder).rglob("*.[ch]*")):
        names = INCLUDE.findall(path.read_text()) if path.suffix != ".cmake" else []
        found = (base / name for name in names for base in (ROOT, path.parent, ROOT / "solver"))
        graph[str(path.relative_to(ROOT))] = {
            str(header.relative_to(ROOT)): "an include" for header in found if header.is_file()
        }
    return graph


def list_symbols(path: Path, *options: str) -> set[str]:
    listing = subprocess.check_output(["nm", "--format=just-symbols", *options, path], text=True)
    return set(listing.split())


def find_objects(build: Path) -> Iterator[tuple[str, Path]]:
    """Each object with its source. Generated files stand for the kernels that they expand."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, words = Path(entry["file"]).resolve(), entry["command"].split()
        generated = file.is_relative_to(build)
        source = INCLUDE.findall(file.read_text())[-1] if generated else str(file.relative_to(ROOT))
        output = Path(entry["directory"], words[words.index("-o") + 1])
        # The fuzzer, which is built only on request, compiles the parsers once more.
        if source.startswith(FOLDERS) and not output.is_relative_to(build / "tests"):
            yield source, output


def read_uses(build: Path) -> Iterator[tuple[str, str, str]]:
    """Each file that uses a symbol, the file that defines it, and the symbol."""
    objects = list(find_objects(build))
    home = {
        name: file for file, path in objects for name in list_symbols(path, "-g", "--defined-only")
    }
    for file, path in objects:
        for name in sorted(list_symbols(path, "-u") & home.keys()):
            yield file, home[name], name


def find_paths(graph: Graph, start: str) -> dict[str, list[str]]:
    """A shortest path to all that `start` reaches; to `start` itself only round a circle."""
    paths: dict[str, list[str]] = {}
    queue = [[start]]
    for path in queue:
        for node in sorted(graph.get(path[-1], {}).keys() - paths.keys()):
            paths[node] = [*path, node]
            queue.append(paths[node])
    return paths


def find_private_includes(includes: Graph) -> Iterator[str]:
    for file in (file for file in includes if file.startswith("app/")):
        for *_, last, header in find_paths(includes, file).values():
            if header.startswith("solver/") > last.startswith("solver/") and header not in PUBLIC:
                yield f"app includes {header}, which is not public, through {last}"


def join_headers(graph: Graph) -> Graph:
    joined: Graph = {}
    for file, uses in graph.items():
        module = str(Path(file).with_suffix(""))
        for used, reason in uses.items():
            other = str(Path(used).with_suffix(""))
            if other != module and used.endswith((".c", ".h")):
                joined.setdefault(module, {})[other] = reason
    return joined


def find_circles(graph: Graph) -> Iterator[str]:
    seen: set[str] = set()
    for file in sorted(graph):
        circle = find_paths(graph, file).get(file)
        if circle and not seen.issuperset(circle):
            seen.update(circle)
            steps = (f" -> {b} ({graph[a][b]})" for a, b in zip(circle, circle[1:], strict=False))
            yield f"a circle: {file}{''.join(steps)}"


def find_faults(build: Path) -> Iterator[str]:
    declared = {name for file in PUBLIC for name in DECLARATION.findall((ROOT / file).read_text())}
    exported = list_symbols(build / "libpoisson7.so", "--dynamic", "--defined-only")
    yield from (f"{name} is exported, but not public" for name in exported - declared)
    yield from (f"{name} is public, but not exported" for name in declared - exported)
    graph = read_includes()
    yield from find_private_includes(graph)
    for user, used, name in read_uses(build):
        if user != used:
            graph[user][used] = name
        if user.startswith("app/") and used.startswith("solver/") and name not in declared:
            yield f"{user} uses {name}, which is not public"
    yield from find_circles(graph)
    yield from find_circles(join_headers(graph))


if __name__ == "__main__":
    sys.exit("\n".join(sorted(set(find_faults(Path(sys.argv[1]).resolve())))) or 0)
