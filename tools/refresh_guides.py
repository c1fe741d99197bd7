#!/usr/bin/env python3
"""Follows each guide of docs/guides/, and renews its pictures and the numbers in the output that it quotes.

    tools/refresh_guides.py FOLDER_OF_THE_PROGRAMS [GUIDE]...

It needs Chromium and Pillow (python3-pil).
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

from run_guide import follow

GUIDES = Path(__file__).resolve().parent.parent / "docs/guides"

# For each guide: its report, and for each picture the title of a figure. "Summary" runs to the first table.
PICTURES = {
    "benchmark": ("results/study.html", {"summary": "Summary", "power": "False calls, recall and raw power"}),
    "cohort": ("fit/report.html", {"map": "Map of the cell types", "calls": "The calls", "call": " near "}),
    "plan": ("plan/report.html", {"recall": "Recall against patients", "likeness": "The pilot beside"}),
    "imaging": ("knees/report.html", {"rois": "Each sample's ROI", "volcano": "Volcano plots"}),
}

# Hides all but one part of the report, once its figures are drawn.
ISOLATE = """<style>figcaption, figure > .top button, .explorer tr:nth-child(n + 7), .explorer figure > p
    { display: none !important }</style>
<script>setTimeout(function isolate(title) {
    if (document.querySelector("[aria-busy=true]")) return setTimeout(isolate, 100, title);
    const all = (selector) => [...document.querySelectorAll(selector)];
    const summary = [...all("section")[0].children];
    const kept = title === "Summary" ? summary.slice(0, summary.indexOf(all("figure")[0]) + 1)
        : [all("h3").find((each) => each.textContent.includes(title)).closest("figure")];
    for (const node of all("body *")) {
        if (!kept.some((each) => each.contains(node) || node.contains(each))) node.style.display = "none";
    }
}, 500, TITLE)</script></body>"""


def photograph(report: Path, title: str, picture: Path) -> None:
    page, shot = report.with_name("part.html"), report.with_name("part.png")
    before, _, after = report.read_text(encoding="utf-8").rpartition("</body>")
    page.write_text(before + ISOLATE.replace("TITLE", json.dumps(title)) + after, encoding="utf-8")
    # Chromium will not start its sandbox as root.
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    subprocess.run(["chromium", "--headless", *sandbox, "--disable-gpu", "--disable-background-networking",
                    "--disable-component-update", "--disable-lcd-text", "--hide-scrollbars",
                    f"--user-data-dir={report.parent / 'profile'}", "--window-size=900,1600",
                    "--virtual-time-budget=20000", f"--screenshot={shot}", page.as_uri()],
                   check=True, capture_output=True)
    image = Image.open(shot).convert("RGB")
    image = ImageOps.expand(image.crop(ImageOps.invert(image).getbbox()), border=12, fill="white")
    image.quantize(128, Image.Quantize.MAXCOVERAGE).save(picture, optimize=True)


def refresh(name: str, programs: Path) -> None:
    guide = GUIDES / f"{name}.md"
    report, titles = PICTURES[name]
    with tempfile.TemporaryDirectory() as scratch:
        guide.write_text(follow(guide, programs, Path(scratch)), encoding="utf-8")
        for part, title in titles.items():
            photograph(Path(scratch, report), title, GUIDES / "pictures" / f"{name}-{part}.png")


if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PICTURES):
    sys.exit(__doc__)
for chosen in sys.argv[2:] or PICTURES:
    refresh(chosen, Path(sys.argv[1]))
