"""The files that a run of poisson7 reads, and digests of their whole contents."""

import functools
import glob
import hashlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import h5py

# Without their dashes, which an options file may leave out.
INPUT_OPTIONS = {"options", "m", "matrix", "matrixFileName", "partvec", "coeff", "x0"}
INPUT_OPTIONS |= {"c", "config", "cfgFileName", "rhs", "rhsFileName", "exact", "exactFileName"}
INPUT_OPTIONS |= {"coordinates", "near-null"}
WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'])+""")
QUOTED = re.compile(r""""((?:\\.|[^"\\])*)"|'([^']*)'""")
HYPRE_PART = re.compile(r"\.[0-9]{5}(\.gz)?$")


def unquote(quoted: re.Match[str]) -> str:
    if quoted[1] is None:
        return quoted[2]
    return re.sub(r'\\([n"\\])', lambda escape: escape[1].replace("n", "\n"), quoted[1])


def words_of_options_file(path: Path) -> Iterator[str]:
    for line in path.read_text("utf-8-sig", "surrogateescape").split("\n"):
        words = WORD.findall(re.sub(r"^\s*([\w-]+)\s*=", r"\1 ", line))
        for word in itertools.takewhile(lambda word: word[0] != "#", words):
            yield QUOTED.sub(unquote, word)


def named_files(words: list[str], nested: bool = False) -> Iterator[str]:
    """Those after an input option, in the words or in their options file."""
    parts = [part for word in words for part in (word.split("=", 1) if word[:1] == "-" else [word])]
    for option, name in itertools.pairwise(parts):
        if option.lstrip("-") in INPUT_OPTIONS:
            yield name
        if option == "--options" and not nested and Path(name).is_file():
            yield from named_files(list(words_of_options_file(Path(name))), nested=True)


def hdf5_sources(path: Path) -> Iterator[Path]:
    """The files in which an HDF5 file keeps data: linked, virtual or external."""
    with h5py.File(path, "r", locking=False) as file:
        for key in file:
            link, item = file.get(key, getlink=True), file.get(key)
            names = [link.filename] if isinstance(link, h5py.ExternalLink) else []
            if isinstance(item, h5py.Dataset):
                names += [name for name, _, _ in item.external or []]
                names += [s.file_name for s in item.virtual_sources()] if item.is_virtual else []
            yield from (folder / name for name in names for folder in (path.parent, Path()))


def files_behind(name: str) -> list[Path]:
    """The file, and all that are read with it: hypre's other parts, or HDF5's sources."""
    numbered = glob.glob(glob.escape(HYPRE_PART.sub("", name)) + ".[0-9]*")
    parts = filter(HYPRE_PART.search, numbered)
    alone = Path(name).is_file() and not HYPRE_PART.search(name)
    found = {Path(name)} if alone else set(map(Path, parts))
    if alone and h5py.is_hdf5(name):
        try:
            found.update(hdf5_sources(Path(name)))
        except (OSError, KeyError):
            return [Path(name)]  # damaged, as its runs will say
    return sorted(path for path in found if path.is_file())


@functools.cache
def digest_of_version(path: Path, size: int, *_times: int) -> str:
    """A file is read again only if its size or its times have changed."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return f"{size}:{digest.hexdigest()}"


def digest_of(path: Path) -> str:
    facts = path.stat()
    return digest_of_version(path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)


def digests(words: list[str]) -> dict[str, str]:
    """For each input that exists, by the name that the words give it."""
    found = {name: files_behind(name) for name in named_files(words) if "\0" not in name}
    return {name: " ".join(map(digest_of, paths)) for name, paths in found.items() if paths}
