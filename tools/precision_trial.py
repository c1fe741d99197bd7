#!/usr/bin/python3
"""How often the 95% intervals of small studies with targets of precision cover the true means.

    tools/precision_trial.py [--build DIR] [--studies N]

The truth comes from one long study with another seed. It needs SciPy, and exits with 1 if the intervals of
any mean cover less than 92%. docs/trials.md has its results.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from scipy.stats import t as student

Row = dict[str, str]
Mean = tuple[str, str]  # metric, arm

LEAST_COVERAGE = 0.92
TRUTH_REPLICATES = 3000
TARGETS = {"type1": 0.011, "any_call": 0.1, "tpr": 0.05, "fdp_all": 0.08}
TABLES = {"type1": "null_type1", "any_call": "null_fdr", "tpr": "power_fdr", "fdp_all": "power_fdr"}
SCENARIO = {
    "fdr": [0.05],
    "data": {"S": 8, "n_per": 120, "field_size": 250, "n_genes": 32, "n_markers": 3, "n_housekeeping": 15,
             "n_planted": 2, "n_flat": 0, "beta": 5},
    "families": {"null": {"arms": ["fixed", "twostage"]}, "power": {"arms": ["fixed", "twostage"]}},
}


def run_study(build: Path, seed: int, replicates: object) -> dict[Mean, Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "trial.json").write_text(json.dumps({**SCENARIO, "seed": seed, "replicates": replicates}))
        for command in ([str(build / "spide_mpi"), "trial.json", "--threads", "1"],
                        [str(build / "spide"), "export", "results/trial.h5", "--out", "tables"]):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return {(metric, row["method"]): row for metric, table in TABLES.items()
                for row in csv.DictReader((folder / f"tables/{table}.csv").read_text().splitlines())}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--studies", type=int, default=300)
    arguments = parser.parse_args()
    build = arguments.build.resolve()

    truth = {mean: float(row[mean[0]]) for mean, row in run_study(build, 0, TRUTH_REPLICATES).items()}
    covered: dict[Mean, list[bool]] = defaultdict(list)
    counts: dict[Mean, list[int]] = defaultdict(list)
    for seed in range(1, arguments.studies + 1):
        for mean, row in run_study(build, seed, {"min": 10, "max": 200, "se": TARGETS}).items():
            value, se, n = (float(row[mean[0] + suffix]) for suffix in ("", "_se", "_n"))
            covered[mean].append(bool(abs(value - truth[mean]) <= student.ppf(0.975, n - 1) * se))
            counts[mean].append(int(n))

    print(f"{'metric':10}{'arm':10}{'truth':>8}{'covered':>9}  replicates")
    for mean, hits in covered.items():
        print(f"{mean[0]:10}{mean[1]:10}{truth[mean]:8.4f}{statistics.mean(hits):9.3f}  "
              f"{min(counts[mean])} to {max(counts[mean])}, median {statistics.median(counts[mean]):g}")
    return int(min(statistics.mean(hits) for hits in covered.values()) < LEAST_COVERAGE)


if __name__ == "__main__":
    sys.exit(main())
