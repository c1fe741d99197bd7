#!/usr/bin/python3
"""Times how `spide fit` reads a gzipped CosMx matrix, against `gzip -dc`.

    tools/benchmark_cosmx.py FOLDER [--genes 6000] [--cells 100000] [--counts 800]

It writes a synthetic slide into FOLDER, unless one is there. spide is timed from its start until it prints
what it read, so the tables, their joins and the cohort's own matrix are included. It needs NumPy.
"""

import argparse
import gzip
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np

CELLS_IN_FIELD = 1000


def write_slide(folder: Path, n_genes: int, n_cells: int, counts_per_cell: int) -> None:
    draw = np.random.default_rng(1)
    means = draw.lognormal(0, 1.2, n_genes)
    means *= counts_per_cell / means.sum()
    spelled = np.array([str(count) for count in range(10_000)], dtype=object)
    folder.mkdir(parents=True)
    n_non_zero = 0
    with gzip.open(folder / "exprMat_file.csv.gz", "wt", compresslevel=6) as counts, \
            gzip.open(folder / "metadata_file.csv.gz", "wt") as cells:
        counts.write("fov,cell_ID," + ",".join(f"G{gene}" for gene in range(n_genes)) + "\n")
        cells.write("fov,cell_ID,CenterX_global_px,CenterY_global_px,patient,condition,cell_type\n")
        for cell in range(n_cells):
            fov, number = divmod(cell, CELLS_IN_FIELD)
            row = draw.poisson(means * draw.gamma(4, 0.25))
            n_non_zero += int(np.count_nonzero(row))
            counts.write(f"{fov + 1},{number + 1}," + ",".join(spelled[row]) + "\n")
            x, y = 4256 * (draw.random(2) + divmod(fov, 10))
            cells.write(f"{fov + 1},{number + 1},{x:.0f},{y:.0f},p{fov // 10},{fov // 10 % 2},t{cell % 5}\n")
    print(f"{n_non_zero} counts are not 0")


def time_gzip(file: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(["gzip", "-dc", file], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_reading(spide: str, folder: Path) -> tuple[float, float]:
    """CPU seconds of all threads, and the most memory in MB."""
    with tempfile.TemporaryDirectory() as out:
        command = [spide, "fit", str(folder), "--pixel-size", "0.12028", "--out", f"{out}/fit"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            if child.stdout is None or not child.stdout.readline().startswith("Read"):
                raise RuntimeError("spide did not read the slide")
            ticks = Path(f"/proc/{child.pid}/stat").read_text().split()[13:15]
            status = Path(f"/proc/{child.pid}/status").read_text()
            child.terminate()
    kilobytes = int(status.split("VmHWM:")[1].split()[0])
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), kilobytes * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the reading of a CosMx matrix against gzip -dc.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--genes", type=int, default=6000)
    parser.add_argument("--cells", type=int, default=100_000)
    parser.add_argument("--counts", type=int, default=800, help="the mean total of a cell")
    parser.add_argument("--spide", default="build/spide")
    arguments = parser.parse_args()
    if not arguments.folder.exists():
        write_slide(arguments.folder, arguments.genes, arguments.cells, arguments.counts)

    matrix = arguments.folder / "exprMat_file.csv.gz"
    trials = [(time_gzip(matrix), *time_reading(arguments.spide, arguments.folder)) for _ in range(3)]
    unpacking, reading, megabytes = (statistics.median(values) for values in zip(*trials))
    print(f"CPU seconds: gzip -dc {unpacking:.2f}, spide {reading:.2f}, ratio {reading / unpacking:.2f}")
    print(f"Most memory: {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
