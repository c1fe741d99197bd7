#!/usr/bin/python3
"""Writes a large cohort with 3% of its counts above zero as an .h5ad, for tools/benchmark_fit.

Each type has its own levels of the genes. Type T1 is commoner on the right of each section, and in every
second patient 40 bright genes of type T0 fade towards the left. Needs python3-h5py.
"""

import argparse

import h5py
import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float64]
Integers = npt.NDArray[np.int64]

SPACING = 12
COUNTS_PER_GENE = 0.035
TABLE_SIZE = 1 << 17
BLOCK_COUNTS = 2_000_000


def mark(node: h5py.HLObject, kind: str, version: str = "0.2.0") -> h5py.HLObject:
    node.attrs["encoding-type"] = kind
    node.attrs["encoding-version"] = version
    return node


def write_frame(file: h5py.File, name: str, n_rows: int, columns: dict[str, tuple[str, Integers]]) -> None:
    def write_names(group: h5py.Group, key: str, prefix: str, n: int) -> None:
        mark(group.create_dataset(key, data=np.char.add(prefix.encode(), np.arange(n).astype("S8"))),
             "string-array")

    frame = mark(file.create_group(name), "dataframe")
    frame.attrs["_index"] = "_index"
    frame.attrs["column-order"] = np.array(list(columns), dtype=h5py.string_dtype())
    write_names(frame, "_index", name, n_rows)
    for key, (prefix, codes) in columns.items():
        column = mark(frame.create_group(key), "categorical")
        column.attrs["ordered"] = False
        column["codes"] = codes.astype(np.int32)
        write_names(column, "categories", prefix, int(codes.max()) + 1)


def draw_block(rng: np.random.Generator, tables: Integers, types: Integers,
               depths: Floats) -> tuple[Integers, Integers, Integers]:
    """Cells, genes and counts, in order. The cells lie end to end on a line, and transcripts fall on it."""
    ends = np.cumsum(depths)
    places = np.cumsum(rng.standard_exponential(int(ends[-1] + 10 * np.sqrt(ends[-1]))))
    stops = np.searchsorted(places, ends)
    cells = np.repeat(np.arange(len(depths)), np.diff(stops, prepend=0))
    shares = (places[:len(cells)] - (ends - depths)[cells]) / depths[cells]
    genes = tables[types[cells], (shares * TABLE_SIZE).astype(np.int64).clip(0, TABLE_SIZE - 1)]
    firsts = np.flatnonzero(np.r_[True, (genes[1:] != genes[:-1]) | (cells[1:] != cells[:-1])])
    return cells[firsts], genes[firsts], np.diff(firsts, append=len(cells))


def write_counts(file: h5py.File, rng: np.random.Generator, n_genes: int, types: Integers,
                 kept_shares: Floats) -> None:
    levels = rng.lognormal(0, 1.1, n_genes) * rng.lognormal(0, 0.5, (int(types.max()) + 1, n_genes))
    steps = (np.arange(TABLE_SIZE) + 0.5) / TABLE_SIZE
    tables = np.array([np.searchsorted(np.cumsum(own) / own.sum(), steps) for own in levels])
    fades = np.isin(np.arange(n_genes), np.argsort(-levels[0])[10:50])

    matrix = mark(file.create_group("X"), "csr_matrix", "0.1.0")
    matrix.attrs["shape"] = (len(types), n_genes)
    for name, kind in (("indices", np.int32), ("data", np.float32)):
        matrix.create_dataset(name, (0,), kind, maxshape=(None,), chunks=(1 << 20,))
    sizes = []
    block_size = max(int(BLOCK_COUNTS / (COUNTS_PER_GENE * n_genes)), 1)
    for first in range(0, len(types), block_size):
        own = types[first:first + block_size]
        depths = COUNTS_PER_GENE * n_genes * rng.gamma(5, 1 / 5, len(own))
        cells, genes, counts = draw_block(rng, tables, own, depths)
        faded = np.flatnonzero(fades[genes])
        counts[faded] = rng.binomial(counts[faded], kept_shares[first + cells[faded]])
        for name, values in (("indices", genes), ("data", counts)):
            dataset = matrix[name]
            dataset.resize((len(dataset) + len(values),))
            dataset[len(dataset) - len(values):] = values.astype(dataset.dtype)
        sizes.append(np.bincount(cells, minlength=len(own)))
    matrix["indptr"] = np.r_[0, np.cumsum(np.concatenate(sizes))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out")
    for name in ("genes", "cells", "types", "patients", "sections"):
        parser.add_argument(name, type=int, help="in all")
    size = parser.parse_args()

    rng = np.random.default_rng(1)
    sections = np.arange(size.cells) * size.sections // size.cells
    patients = sections * size.patients // size.sections
    places = rng.random((size.cells, 2))
    shares = np.arange(1, size.types + 1) ** -0.75
    types = rng.choice(size.types, size.cells, p=shares / shares.sum())
    types[(types == 1) & (places[:, 0] < rng.random(size.cells))] = size.types - 1
    with h5py.File(size.out, "w") as file:
        mark(file, "anndata", "0.1.0")
        write_frame(file, "var", size.genes, {})
        write_frame(file, "obs", size.cells, {"patient": ("P", patients), "section": ("S", sections),
                                              "condition": ("C", patients % 2), "cell_type": ("T", types)})
        side = SPACING * np.sqrt(size.cells / size.sections)
        mark(mark(file.create_group("obsm"), "dict", "0.1.0").create_dataset("spatial", data=side * places),
             "array")
        write_counts(file, rng, size.genes, types,
                     np.where((types == 0) & (patients % 2 == 1), 0.2 + 0.8 * places[:, 0], 1))


if __name__ == "__main__":
    main()
