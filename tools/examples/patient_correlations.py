"""An example of a method of your own (docs/own-methods.md).

In each patient it correlates a gene's expression in the index cells with the niche density. Student's
t test then compares the patients' correlations.

    python3 patient_correlations.py COHORT_FOLDER DENSITIES_CSV OUTPUT_CSV
"""

import csv
import itertools
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import io, sparse, stats


def read_columns(path: Path) -> dict[str, NDArray[np.str_]]:
    table = np.loadtxt(path, dtype=str, delimiter=",")
    return dict(zip(table[0], table[1:].T))


def correlations(expression: sparse.csr_matrix, density: NDArray[np.float64]) -> NDArray[np.float64]:
    """Pearson's r for each column of a matrix of cells x genes; 0 where either does not vary."""
    x = density - density.mean()
    y = expression.toarray()
    scale = len(x) * x.std() * y.std(axis=0)
    r: NDArray[np.float64] = x @ y / np.where(scale > 0, scale, np.inf)
    return r


def main(cohort: Path, densities: Path, output: Path) -> None:
    counts = io.mmread(cohort / "matrix.mtx.gz").T.tocsr()
    genes = np.loadtxt(cohort / "features.tsv", dtype=str, delimiter="\t", usecols=0)
    cells = read_columns(cohort / "cells.csv")
    density = {name: np.log1p(column.astype(float)) for name, column in read_columns(densities).items()}

    # Cells are not scaled by their total count, which would spread a strong effect to every other gene.
    expression = counts.astype(float).log1p()

    with output.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["gene", "index", "niche", "p"])
        for index, niche in itertools.permutations(density, 2):
            groups: dict[str, list[NDArray[np.float64]]] = {"Responder": [], "Non-responder": []}
            for patient in np.unique(cells["sample_id"]):
                rows = np.flatnonzero((cells["sample_id"] == patient) & (cells["cell_type"] == index))
                if len(rows) >= 10:
                    r = correlations(expression[rows], density[niche][rows])
                    groups[cells["condition"][rows[0]]].append(r)
            if all(len(group) >= 2 for group in groups.values()):
                p_values = stats.ttest_ind(*groups.values()).pvalue
                writer.writerows((gene, index, niche, p) for gene, p in zip(genes, p_values))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
