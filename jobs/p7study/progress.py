"""How far a sweep has come and how long it will take: a bar on a terminal, lines in a log."""

import contextlib
import statistics
import sys
from collections.abc import Callable, Iterator
from datetime import timedelta

BAR = "{percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} runs{postfix}"
# Takes the number of runs that are settled, a line of news, and the seconds left if known.
Show = Callable[[int, str, float | None], None]


def seconds_left(to_do: dict[int, int], took: dict[int, float], width: int) -> float | None:
    """From each point's runs to do and the length of its last launch. A point that has not run
    yet counts as the mean of the others, and `width` points can be under way at once."""
    if not took or not any(to_do.values()):
        return None
    mean = statistics.fmean(took.values())
    times = [runs * took.get(point, mean) for point, runs in to_do.items()]
    return max(sum(times) / width, *times)


def time_left(seconds: float | None) -> str:
    return "" if seconds is None else f"about {timedelta(seconds=round(seconds))} left"


@contextlib.contextmanager
def progress(total: int) -> Iterator[Show]:
    def log(done: int, news: str, seconds: float | None) -> None:
        left = f" ({time_left(seconds)})" if seconds is not None else ""
        print(f"[{done}/{total}] {news}{left}", flush=True)

    if not sys.stdout.isatty():
        yield log
        return
    from tqdm import tqdm  # here, so that batch jobs can do without it

    with tqdm(total=total, file=sys.stdout, bar_format=BAR, leave=False, dynamic_ncols=True) as bar:

        def draw(done: int, news: str, seconds: float | None) -> None:
            bar.n = done
            bar.set_postfix_str(time_left(seconds), refresh=False)
            bar.write(f"[{done}/{total}] {news}", file=sys.stdout)

        yield draw
