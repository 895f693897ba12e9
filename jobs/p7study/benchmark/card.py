"""The memory in use on the GPUs, as NVML tells it through nvidia-smi."""

import shutil
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

QUERY = [
    "nvidia-smi",
    "--query-gpu=uuid,memory.used",
    "--format=csv,noheader,nounits",
    "-lms",
    "20",
]


@dataclass
class Samples:
    by_card: dict[str, list[int]] = field(default_factory=dict)

    def add(self, lines: Iterable[str]) -> None:
        for line in lines:
            uuid, _, mebibytes = line.strip().partition(", ")
            if mebibytes.isdecimal():
                self.by_card.setdefault(uuid, []).append(int(mebibytes) * 2**20)

    def peak_bytes(self) -> int | None:
        """The rise over the idle level, of all cards together. It includes CUDA's contexts."""
        return sum(max(used) - min(used) for used in self.by_card.values()) or None


@contextmanager
def sampling(wanted: bool) -> Iterator[Samples]:
    samples = Samples()
    if not wanted or not shutil.which(QUERY[0]):
        yield samples
        return
    with subprocess.Popen(QUERY, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        samples.add([process.stdout.readline()])  # the idle level
        reader = threading.Thread(target=samples.add, args=[process.stdout])
        reader.start()
        try:
            yield samples
        finally:
            process.terminate()
            reader.join()
