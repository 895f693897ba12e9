"""Writes the coefficient files of stretched-channel.opts and obstacle.opts, at any size.

python3 inputs/make_flow_fields.py channel 192 128 160 inputs/stretched-channel.h5
python3 inputs/make_flow_fields.py obstacle 256 128 64 inputs/obstacle.h5
"""

import argparse

import h5py
import numpy as np


def write_channel(file: h5py.File, nx: int, ny: int, nz: int) -> None:
    """A box of 2 pi x 2 x pi, whose cells are 19 times thinner at the walls than in the middle."""
    file["width_x"] = np.full(nx, 2 * np.pi / nx)
    file["width_y"] = np.diff(np.tanh(np.linspace(-2.2, 2.2, ny + 1)) / np.tanh(2.2))
    file["width_z"] = np.full(nz, np.pi / nz)


def write_obstacle(file: h5py.File, nx: int, ny: int, nz: int) -> None:
    """A solid cylinder along z, a quarter of the way down the duct."""
    y, x = np.ogrid[0.5:ny, 0.5:nx]
    fluid = np.hypot(x - nx / 4, y - ny / 2) > ny / 8
    k = np.broadcast_to(fluid, (nz, ny, nx)).astype(np.uint8)
    file.create_dataset("coefficient", data=k, chunks=(1, ny, nx), compression="gzip")


def main() -> None:
    cases = {"channel": write_channel, "obstacle": write_obstacle}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("case", choices=cases)
    parser.add_argument("cells", type=int, nargs=3, help="NX NY NZ")
    parser.add_argument("path")
    arguments = parser.parse_args()
    with h5py.File(arguments.path, "w") as file:
        cases[arguments.case](file, *arguments.cells)


if __name__ == "__main__":
    main()
