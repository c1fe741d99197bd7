#!/usr/bin/env python3
"""Follows a guide of docs/guides/ as its reader would, and fails where the guide is wrong.

    tools/run_guide.py GUIDE.md FOLDER_OF_THE_PROGRAMS

docs/contributing.md says what each kind of code block means.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.MULTILINE | re.DOTALL)
NUMBER = r"\d+(?:\.\d+)?"
# CTest's SKIP_RETURN_CODE.
SKIPPED = 77


def pattern_of(line: str) -> str:
    """Matches the line with other numbers, as long as each stays 0 or stays above it."""
    parts = re.split(f"({NUMBER})", line)
    return "".join(
        re.escape(part) if i % 2 == 0 or float(part) == 0 else rf"(?=[\d.]*[1-9]){NUMBER}"
        for i, part in enumerate(parts))


def folder_of_python_with_scipy() -> str:
    """Debian's packages serve only its own Python, which need not be the first on the PATH."""
    for python in filter(None, [shutil.which("python3"), shutil.which("/usr/bin/python3")]):
        if subprocess.run([python, "-c", "import scipy"], capture_output=True).returncode == 0:
            return str(Path(python).parent)
    print("this guide needs Python with SciPy; tools/setup --lint installs it")
    sys.exit(SKIPPED)


def follow(guide: Path, programs: Path, folder: Path) -> str:
    """Works in `folder`. Returns the guide's text, with the numbers that the commands printed."""
    text = guide.read_text(encoding="utf-8")
    blocks = list(BLOCK.finditer(text))
    if not any(block["language"] == "sh" for block in blocks):
        sys.exit(f"{guide}: found no commands")
    path = [str(programs.resolve()), os.environ["PATH"]]
    if "from scipy" in text:
        path.insert(1, folder_of_python_with_scipy())

    output = ""
    for block in blocks:
        body = block["body"]
        line_before = block.string[:block.start()].rstrip().rpartition("\n")[2]
        if name := re.search(r"Save this as `([^`]+)`", line_before):
            (folder / name[1]).write_text(body, encoding="utf-8")
        elif block["language"] == "sh":
            ended = subprocess.run(["bash", "-euo", "pipefail", "-c", body], cwd=folder, encoding="utf-8",
                                   env={**os.environ, "PATH": os.pathsep.join(path)},
                                   stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            output = ended.stdout
            print(body, output, sep="", flush=True)
            if ended.returncode != 0:
                sys.exit(f"{guide}: exit code {ended.returncode} from\n{body}")
        elif block["language"] == "text":
            text = text.replace(body, printed(body, output, guide))
        else:
            sys.exit(f"{guide}: this block is no command, output or file to save:\n{body}")
    return text


def printed(quoted: str, output: str, guide: Path) -> str:
    """The lines of the output that are like the quoted ones. Each comes after the one before."""
    lines, start = "", 0
    for line in quoted.splitlines():
        found = re.compile(f"^{pattern_of(line)}", re.MULTILINE).search(output, start)
        if not found:
            sys.exit(f"{guide}: the commands printed no further line like\n{line}")
        lines, start = lines + found[0] + "\n", found.end()
    return lines


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        follow(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
