#!/usr/bin/python3
"""How well `spide plan` foretells the recall of cohorts that another program makes.

    tools/plan_trial.py GENERATOR_FOLDER [--spide build/spide] [--seed N] [--jobs N] [--keep DIR]

The folder holds hard_cohorts.py, with CASES and simulate(name, seed, planted), and trial.py, with
write_h5ad(cohort, path). The cohorts have 30 effects of 0.5 to 1.2 in the pair (A, B), up or down, among all
genes. The true recall is that of `spide fit` on that pair. A plan's effect is in the unit of `estimate`, and
spillover makes the estimates smaller than what was planted. Where the true fits show a size that is over 5%
smaller, plans are made for both sizes, and judged on the one shown. It exits with 1 if a target is missed.
docs/trials.md has its results.
"""

import argparse
import csv
import dataclasses
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

CASES = ("plain", "tissue", "modules")
PILOT_SIZES = (6, 10)
PATIENTS = (16, 32, 64)
PLANTED = 0.85
PAIR = ("--set", "index=A", "--set", "niche=B")
EFFECTS = ("--genes", "30", "--set", "effect_pool=1", "--set", "effect_spread=0.4118")
LARGEST_ERROR = 0.08
LEAST_HELD = 0.8


class Trial(NamedTuple):
    generator: Path
    spide: Path
    keep: Path
    replicates: int


class TrueFit(NamedTuple):
    recall: float
    shown: float  # Σ w · estimate · effect
    planted: float  # Σ w · effect²


def module_of(trial: Trial, name: str) -> Any:
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(trial.generator))
    return importlib.import_module(name)


def simulate(trial: Trial, case: str, seed: int, patients: int) -> Any:
    generator = module_of(trial, "hard_cohorts")
    generator.CASES[case] = dataclasses.replace(generator.CASES[case], patients=patients)
    return generator.simulate(case, seed, True)


def run(trial: Trial, command: str, cohort: Any, table: str, *options: str) -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        module_of(trial, "trial").write_h5ad(cohort, folder / "in.h5ad")
        subprocess.run([str(trial.spide), command, "in.h5ad", "--out", "out", *PAIR, *options],
                       cwd=folder, check=True, capture_output=True)
        return list(csv.DictReader((folder / "out" / table).read_text().splitlines()))


def true_fits(trial: Trial, case: str, seed: int) -> list[TrueFit]:
    """One for each of PATIENTS. The smaller cohorts are the first patients of the largest."""
    path = trial.keep / f"true-{case}-{seed}.json"
    if not path.exists():
        whole = simulate(trial, case, seed, max(PATIENTS))
        fits = []
        for patients in PATIENTS:
            own = whole.patient < patients
            part = dataclasses.replace(whole, counts=whole.counts[own], patient=whole.patient[own],
                                       cell_type=whole.cell_type[own], xy=whole.xy[own])
            rows = [(row, float(whole.effect[int(row["gene"][1:]), 0, 1]))
                    for row in run(trial, "fit", part, "triplets.csv")]
            planted = [(row, effect) for row, effect in rows if effect != 0]
            tested = [(float(row["se"]) ** -2, float(row["estimate"]), effect)
                      for row, effect in planted if row["se"] != "NA"]
            fits.append(TrueFit(statistics.mean(row["called"] == "TRUE" for row, _ in planted),
                                sum(w * estimate * effect for w, estimate, effect in tested),
                                sum(w * effect**2 for w, _, effect in tested)))
        path.write_text(json.dumps(fits))
    return [TrueFit(*fit) for fit in json.loads(path.read_text())]


def plan(trial: Trial, case: str, size: int, seed: int, effect: float) -> list[list[float]]:
    """Recall, low and high for each of PATIENTS."""
    path = trial.keep / f"plan-{case}-{size}-{seed}-{effect}.json"
    if not path.exists():
        rows = run(trial, "plan", simulate(trial, case, seed, size), "plan.csv", *EFFECTS,
                   "--effect", str(effect), "--patients", ",".join(map(str, PATIENTS)),
                   "--replicates", str(trial.replicates))
        path.write_text(json.dumps([[float(row[column]) for column in ("recall", "low", "high")]
                                    for row in rows if float(row["effect"]) == effect]))
    result: list[list[float]] = json.loads(path.read_text())
    return result


def judge(label: str, truths: list[list[float]], plans: list[list[list[float]]]) -> bool:
    """Prints a line for each of PATIENTS. The range is judged over all three."""
    errors, held = [], []
    for i, patients in enumerate(PATIENTS):
        truth = statistics.mean(truths[i])
        rows = [each[i] for each in plans]
        errors.append(statistics.mean(abs(recall - truth) for recall, _, _ in rows))
        held.append(statistics.mean(low <= truth <= high for _, low, high in rows))
        print(f"{label}{patients:9}{truth:7.3f}{statistics.stdev(truths[i]) / len(truths[i]) ** 0.5:7.3f}"
              f"{statistics.mean(row[0] for row in rows):9.3f}{errors[-1]:9.3f}{held[-1]:6.2f}"
              f"{statistics.mean(high - low for _, low, high in rows):7.2f}", flush=True)
    return max(errors) <= LARGEST_ERROR and statistics.mean(held) >= LEAST_HELD


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("generator", type=Path)
    parser.add_argument("--spide", type=Path, default=Path("build/spide"))
    parser.add_argument("--cases", nargs="+", default=CASES)
    parser.add_argument("--sizes", nargs="+", type=int, default=PILOT_SIZES)
    parser.add_argument("--seed", type=int, default=7100, help="of the first pilot")
    parser.add_argument("--true-seed", type=int, default=8000, help="of the first cohort for the true recall")
    parser.add_argument("--pilots", type=int, default=10)
    parser.add_argument("--cohorts", type=int, default=40, help="for each true recall")
    parser.add_argument("--replicates", type=int, default=20, help="of each plan")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for each result, from which a later run goes on")
    arguments = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

    met = True
    print("case     effect pilot patients   true     se  planned  |error|  held  width")
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(arguments.jobs) as pool:
        trial = Trial(arguments.generator.resolve(), arguments.spide.resolve(),
                      arguments.keep or Path(scratch), arguments.replicates)
        trial.keep.mkdir(parents=True, exist_ok=True)
        for case in arguments.cases:
            fits = [job.result() for job in [pool.submit(true_fits, trial, case, arguments.true_seed + i)
                                             for i in range(arguments.cohorts)]]
            truths = [[each[i].recall for each in fits] for i in range(len(PATIENTS))]
            shown = round(PLANTED * sum(f[-1].shown for f in fits) / sum(f[-1].planted for f in fits), 2)
            effects = (shown, PLANTED) if shown < 0.95 * PLANTED else (PLANTED,)
            for effect in effects:
                for place, size in enumerate(arguments.sizes):
                    first = arguments.seed + place * arguments.pilots
                    jobs = [pool.submit(plan, trial, case, size, first + i, effect)
                            for i in range(arguments.pilots)]
                    is_met = judge(f"{case:9}{effect:6.2f}{size:6}", truths, [job.result() for job in jobs])
                    met = met and (is_met or effect != effects[0])
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
