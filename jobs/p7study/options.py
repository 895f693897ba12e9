"""Options that the study and the benchmark command share."""

import argparse
import math
import sys
from typing import Any

from p7study.launch import MPIRUN
from p7study.projection import Link, Network


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 10**6:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to a million")
    return int(text)


COUNT: dict[str, Any] = {"type": positive, "metavar": "N"}


def positive_real(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return float(text)


def add_launch_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--program", metavar="PATH", help="default: $P7_PROGRAM, this tree's, or that on PATH")
    add("--launcher", default=MPIRUN, metavar="WORDS", help="default: '%(default)s'")
    add("--minutes", default=30, help="the limit of a launch (default: 30)", **COUNT)


def add_network_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the network of the projection's model").add_argument
    for option, default, unit, meaning in (
        ("--latency", 5, "US", "µs between nodes"),
        ("--bandwidth", 25, "GB/S", "of a rank, between nodes"),
        ("--node-latency", 2, "US", "µs within a node"),
        ("--node-bandwidth", 100, "GB/S", "of a rank, within a node"),
    ):
        text = f"{meaning} (default: {default})"
        add(option, type=positive_real, default=default, metavar=unit, help=text)
    add("--gpus-per-node", default=4, help="each with one rank (default: 4)", **COUNT)


def network(options: argparse.Namespace) -> Network:
    between = Link(options.latency * 1e-6, options.bandwidth * 1e9)
    within = Link(options.node_latency * 1e-6, options.node_bandwidth * 1e9)
    return Network(between, within, options.gpus_per_node)


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """What follows `--` is poisson7's, and is left in `arguments`."""
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    return parser.parse_args(words[:end], argparse.Namespace(arguments=words[end + 1 :]))
