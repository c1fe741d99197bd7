#!/usr/bin/env python3
"""Runs `spide fit` on damaged copies of an HDF5 file, and fails if one hangs or crashes it.

    tools/fuzz/damage_hdf5.py [--copies 500] FILE [OPTION OF SPIDE FIT]...

Each copy has one block of 1 to 4,096 bytes zeroed, inverted or overwritten at random. Half of the blocks lie
in one of HDF5's own structures. Exit code 0 is allowed, since most damage cannot be noticed.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

SIGNATURES = re.compile(b"TREE|SNOD|HEAP|GCOL|OHDR|FRHP|BTHD|BTLF|FAHD|EAHD")


def damaged(sound: bytes, structures: list[int], draw: random.Random) -> bytes:
    size = draw.choice([1, 8, 64, 512, 4096])
    at = draw.choice(structures) + draw.randrange(600) if draw.random() < 0.5 else draw.randrange(len(sound))
    old = sound[at:at + size]
    new = draw.choice([bytes(len(old)), bytes(byte ^ 0xFF for byte in old), draw.randbytes(len(old))])
    return sound[:at] + new + sound[at + size:]


def outcome_of(command: list[str]) -> str:
    try:
        ended = subprocess.run(command, capture_output=True, timeout=60, check=False)
    except subprocess.TimeoutExpired:
        return "HUNG"
    if ended.returncode == 2:
        return "refused by the guard" if b"crashed or never ended" in ended.stderr else "refused"
    return "fitted" if ended.returncode == 0 else f"EXIT {ended.returncode}"


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs spide fit on damaged copies of an HDF5 file.")
    parser.add_argument("--copies", type=int, default=500)
    parser.add_argument("--spide", default="build/spide")
    parser.add_argument("file", type=Path)
    parser.add_argument("options", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()

    sound = arguments.file.read_bytes()
    structures = [0] + [match.start() for match in SIGNATURES.finditer(sound)]
    outcomes: Counter[str] = Counter()
    longest = 0.0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / arguments.file.name
        command = [arguments.spide, "fit", str(copy), "--out", f"{folder}/fit", "--force", *arguments.options]
        copy.write_bytes(sound)
        if outcome_of(command) != "fitted":
            sys.exit("The sound file cannot be fitted with these options.")
        for seed in range(arguments.copies):
            copy.write_bytes(damaged(sound, structures, random.Random(seed)))
            start = time.monotonic()
            outcome = outcome_of(command)
            longest = max(longest, time.monotonic() - start)
            outcomes[outcome] += 1
            if outcome.isupper():
                print(f"copy {seed}: {outcome}", flush=True)
    print(", ".join(f"{n} {outcome}" for outcome, n in outcomes.most_common()), f"(longest {longest:.1f} s)")
    return 1 if any(outcome.isupper() for outcome in outcomes) else 0


if __name__ == "__main__":
    sys.exit(main())
