#!/usr/bin/python3
"""Two trials of `spide fit` on other people's data, with synthetic parts added. docs/trials.md has them.

    tools/real_trials.py [--reference DIR] [--spide PROGRAM] [--keep DIR] [starmap] [pancreas]

It needs NumPy, and exits with 1 if a trial fails.
"""

import argparse
import csv
import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Row = dict[str, str]
Triplet = tuple[str, str, str]  # gene, index, niche
Floats = NDArray[np.float64]

SEED = 1

# Blocks along x and y in each mouse. The cortical layers follow x, so the first cut gives samples of very
# different make-up, and the second gives samples that each cross all the layers.
STARMAP_CUTS = [(4, 2), (1, 4)]
STARMAP_SIGMA = 500  # About three times the distance from a cell to its nearest neighbour.
N_LABELLINGS = 100
MOST_WITH_CALLS = 10

PANCREAS_REFERENCE, PANCREAS_TESTED = "Non-diabetic", "Long-duration"
PANCREAS_SIGMA = 50
N_GENES = 300
PLANTED_PAIRS = [("acinar", "ductal"), ("ductal", "endothelial"), ("alpha", "delta")]
GENES_PER_PAIR = 15
EFFECT = 0.4
LEAST_RECALL = 0.8
MOST_FALSE_SHARE = 0.1


def read_rows(path: Path) -> list[Row]:
    with gzip.open(path, "rt", newline="") if path.suffix == ".gz" else path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def column(rows: list[Row], name: str) -> NDArray[np.str_]:
    return np.array([row[name] for row in rows])


def fit(spide: Path, cohort: Path, *options: str) -> set[Triplet]:
    """Fits the cohort folder into its subfolder `fit`, and returns the calls."""
    command = [str(spide), "fit", str(cohort), "--out", str(cohort / "fit"), "--force", *options]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if ended.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{ended.stderr}")
    with (cohort / "fit/triplets.csv").open(newline="") as file:
        rows = csv.reader(file)
        called = next(rows).index("called")
        return {(row[0], row[1], row[2]) for row in rows if row[called] == "TRUE"}


def verdict(passed: bool) -> str:
    return "pass" if passed else "FAIL"


def blocks_of(cells: list[Row], cut: tuple[int, int]) -> list[str]:
    """Names each cell's block in an even grid over the bounding box of its mouse."""
    mice = column(cells, "sample_id")
    places = np.column_stack([column(cells, "x"), column(cells, "y")]).astype(float)
    for mouse in set(mice):
        own = places[mice == mouse]
        places[mice == mouse] = (own - own.min(axis=0)) / np.ptp(own, axis=0) * cut
    grid = np.minimum(places.astype(int), np.array(cut) - 1)
    return [f"{mouse}_{i}_{j}" for mouse, (i, j) in zip(mice, grid)]


def starmap_trial(spide: Path, source: Path, cohort: Path) -> bool:
    """Real counts with random labels: every call is false."""
    cells = read_rows(source / "starmap_mpfc/cells.csv")
    shutil.copyfile(source / "starmap_mpfc/matrix.mtx.gz", cohort / "matrix.mtx.gz")
    shutil.copyfile(source / "starmap_mpfc/genes.txt", cohort / "features.tsv")
    write_rows(cohort / "barcodes.tsv", ([cell["cell_id"]] for cell in cells))
    passed = True
    for cut in STARMAP_CUTS:
        blocks = blocks_of(cells, cut)
        samples = sorted(set(blocks))
        random = np.random.default_rng(SEED)
        types_called: Counter[str] = Counter()
        n_with_calls = 0
        for _ in range(N_LABELLINGS):
            places = random.permutation(len(samples))
            labels = {sample: "ab"[place % 2] for sample, place in zip(samples, places)}
            write_rows(cohort / "cells.csv", [
                ("cell_id", "sample_id", "condition", "cell_type", "x", "y"),
                *((cell["cell_id"], block, labels[block], cell["cell_type"], cell["x"], cell["y"])
                  for cell, block in zip(cells, blocks))])
            calls = fit(spide, cohort, "--set", f"sigma={STARMAP_SIGMA}")
            n_with_calls += bool(calls)
            types_called.update({index for _, index, _ in calls})
        holds = n_with_calls <= MOST_WITH_CALLS
        print(f"STARmap, {len(samples)} blocks: calls in {n_with_calls} of {N_LABELLINGS} labellings:",
              verdict(holds))
        for index, n_labellings in sorted(types_called.items()):
            print(f"  index {index}: {n_labellings}", flush=True)
        passed = passed and holds
    return passed


def log_density(cells: list[Row], index: str, niche: str) -> Floats:
    """log(1 + density of `niche`) at the cells of `index`, and 0 at the others.

    The sum is the plain one over all pairs of an image. It leaves out the correction for the image's edges,
    so the planted covariate is near the fitted one, and not the same.
    """
    images, types = column(cells, "imageID"), column(cells, "cellType")
    x, y = (column(cells, axis).astype(float) / PANCREAS_SIGMA for axis in "xy")
    is_index, is_niche = types == index, types == niche
    z = np.zeros(len(cells))
    for image in set(images):
        inside = images == image
        at, around = inside & is_index, inside & is_niche
        squared = (x[at, None] - x[around]) ** 2 + (y[at, None] - y[around]) ** 2
        z[at] = np.log1p(np.exp(-squared / 2).sum(axis=1) / 2)
    z[is_index] -= z[is_index].mean()
    return z


def simulate_counts(cells: list[Row], path: Path) -> set[Triplet]:
    """Writes negative-binomial counts for the genes G0, G1, ..., and returns the planted triplets."""
    random = np.random.default_rng(SEED)
    types, donors, images = (np.unique(column(cells, name), return_inverse=True)[1]
                             for name in ("cellType", "case", "imageID"))

    def effects(groups: NDArray[np.intp], sd: float) -> Floats:
        return np.take(random.normal(0, sd, groups.max() + 1), groups)

    is_tested = column(cells, "stage") == PANCREAS_TESTED
    covariates = [log_density(cells, index, niche) for index, niche in PLANTED_PAIRS]
    log_sizes = random.normal(0, 0.3, len(cells))
    planted = set()
    entries = []
    n_entries = 0
    for gene in range(N_GENES):
        log_means = (random.uniform(np.log(0.05), np.log(2)) + log_sizes + effects(types, 0.5)
                     + effects(donors, 0.3) + effects(images, 0.1))
        for pair, z in enumerate(covariates):
            slopes = random.normal(0, 0.1) + effects(donors, 0.05)
            if gene // GENES_PER_PAIR == pair:
                slopes += is_tested * EFFECT * (-1) ** gene
                planted.add((f"G{gene}", *PLANTED_PAIRS[pair]))
            log_means += slopes * z
        size = 1 / 0.3
        counts = random.negative_binomial(size, size / (size + np.exp(log_means)))
        nonzero = np.flatnonzero(counts)
        n_entries += len(nonzero)
        line = f"{gene + 1} {{}} {{}}\n"
        entries.append("".join(map(line.format, (nonzero + 1).tolist(), counts[nonzero].tolist())))
    with path.open("w") as file:
        file.write(f"%%MatrixMarket matrix coordinate integer general\n{N_GENES} {len(cells)} {n_entries}\n")
        file.writelines(entries)
    return planted


def pancreas_trial(spide: Path, source: Path, cohort: Path) -> bool:
    """Real geometry with simulated counts: the effects are known, and so are the missing beta cells."""
    cells = [cell for cell in read_rows(source / "imc_pancreas/cells.csv.gz")
             if cell["stage"] in (PANCREAS_REFERENCE, PANCREAS_TESTED)]
    planted = simulate_counts(cells, cohort / "matrix.mtx")
    write_rows(cohort / "features.tsv", ([f"G{gene}"] for gene in range(N_GENES)))
    write_rows(cohort / "barcodes.tsv", ([f"C{i}"] for i in range(len(cells))))
    write_rows(cohort / "cells.csv",
               [("cell_id", *cells[0]), *((f"C{i}", *cell.values()) for i, cell in enumerate(cells))])

    calls = fit(spide, cohort, "--sample-column", "case", "--section-column", "imageID",
                "--type-column", "cellType", "--condition-column", "stage", "--strata-column", "none",
                "--reference", PANCREAS_REFERENCE, "--set", f"sigma={PANCREAS_SIGMA}")
    dropout = read_rows(cohort / "fit/dropout.csv")
    flagged = sorted({row["index"] for row in dropout if row["follows_condition"] == "TRUE"})

    found, false = calls & planted, calls - planted
    holds = [len(found) >= LEAST_RECALL * len(planted), len(false) <= MOST_FALSE_SHARE * len(calls),
             "beta" in flagged]
    print(f"Pancreas, {len(cells)} cells: {len(found)} of {len(planted)} planted triplets called:",
          verdict(holds[0]))
    for pair in PLANTED_PAIRS:
        print(f"  {pair[0]} near {pair[1]}: {sum(call[1:] == pair for call in found)} of {GENES_PER_PAIR}")
    print(f"Pancreas: {len(false)} of {len(calls)} calls are of other triplets: {verdict(holds[1])}")
    for pair, n_calls in sorted(Counter(call[1:] for call in false).items()):
        print(f"  {pair[0]} near {pair[1]}: {n_calls}")
    print(f"Pancreas: dropout follows the condition in {', '.join(flagged) or 'no type'}:", verdict(holds[2]))
    return all(holds)


def main() -> int:
    trials = {"starmap": starmap_trial, "pancreas": pancreas_trial}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help="starmap or pancreas (default: both)")
    parser.add_argument("--reference", type=Path, default=os.environ.get("SPIDE_REFERENCE_DIR"),
                        help="the folder that holds real/spatial (default: SPIDE_REFERENCE_DIR)")
    parser.add_argument("--spide", type=Path, default=Path(__file__).resolve().parents[1] / "build/spide")
    parser.add_argument("--keep", type=Path, help="a new folder to leave each cohort and its last fit in")
    arguments = parser.parse_args()
    if unknown := set(arguments.trials) - set(trials):
        parser.error(f"there is no trial {', '.join(sorted(unknown))}")
    if arguments.reference is None:
        parser.error("the data need --reference or SPIDE_REFERENCE_DIR")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists already")

    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        for name in dict.fromkeys(arguments.trials or trials):
            cohort = (arguments.keep or Path(scratch)) / name
            cohort.mkdir(parents=True)
            passed = trials[name](arguments.spide, arguments.reference / "real/spatial", cohort) and passed
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
