"""Redraw every picture in docs/figures. The picture of the report needs Chromium."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import cutline
from cutline.report.colours import BLUE, GOLD, GREEN, GREY, RED
from cutline.report.style import styled

FIGURES = Path(__file__).with_name("figures")
LOANS = Path(__file__).parents[1] / "examples" / "loans.csv"
DPI = 75

SLIDES = {
    "bin": ("bin", "bound"),
    "bins": ("bin", "hypotheses"),
    "coins": ("coins", "most"),
    "perceptron": ("perceptron", "update"),
    "pocket": ("pocket", "digits"),
    "credit": ("credit", "fits"),
    "pseudoinverse": ("pseudoinverse", "projection"),
    "transform": ("transform", "both"),
    "costs": ("costs", "users"),
    "noise": ("noise", "real"),
    "complexity": ("complexity", "curves"),
    "learning": ("diagram", "whole"),
}
"""Each of the tutorial's pictures, as a lecture and its slide."""


def cones():
    """A slice through weight space: one cone, and the rows' hyperplanes around it."""
    corners = np.array([[-0.9, -0.5], [0.5, -0.85], [1, 0.2], [0.2, 0.9], [-0.8, 0.55]])
    panels = {
        "1. Settle rows": [
            (-1, -0.2, -1.15, RED, "wrong throughout"),
            (0.3, -1, 1.05, GREEN, "right throughout"),
            (1, -0.5, 0, GREY, "open"),
        ],
        "2. Find cliques": [
            (1, 0.2, -0.65, RED, "a"),
            (-1, 0.9, -0.75, GOLD, "b"),
            (-0.7, -1, -0.65, GREEN, "c: at most one is right"),
        ],
        "3. Drop the cone, or cut it": [(1, -0.5, 0, GREY, "the deepest open row")],
    }
    figure, (x, y) = Figure(figsize=(12, 6)), np.meshgrid(*[np.linspace(-1.5, 1.5, 300)] * 2)
    for axes, (title, rows) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        axes.fill(*corners.T, facecolor="#dbe8f6", edgecolor=BLUE, linewidth=2)
        axes.plot(*corners.T, "o", color=BLUE)
        for a, b, offset, colour, name in rows:
            values = a * x + b * y + offset
            axes.contour(x, y, values, [0], colors=[colour], linewidths=2)
            axes.contourf(x, y, values, [0, 0.14], colors=[colour], alpha=0.3)
            axes.plot([], [], color=colour, linewidth=2, label=name)
        axes.set(title=title, aspect="equal")
        axes.legend(loc="upper left", bbox_to_anchor=(0, 0))
        axes.set_axis_off()
    return figure


def cards():
    """The table under "Log-loss against lines" in benchmarks.md."""
    section = FIGURES.with_name("benchmarks.md").read_text().split("### Log-loss against lines")[1]
    table = re.findall(r"\| (.+) \| ([\d,]+) \| ([\d.]+) \|", section.split("###")[0])
    figure = Figure(figsize=(12, 6.5))
    axes = figure.subplots()
    for name, lines, loss in table:
        place = int(lines.replace(",", "")), float(loss)
        axes.plot(*place, "o", markersize=10, color=BLUE if name.startswith("cutline") else GREY)
        axes.annotate(name, place, xytext=(9, -4), textcoords="offset points", fontsize=13)
    axes.set(xscale="log", xlim=(4, 12_000), xlabel="Median lines")
    axes.set(ylabel="Log-loss over optbinning's")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    return figure


def report():
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        print("Chromium is not on the PATH, so report.png is left as it is.")
        return
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        cutline.fit(LOANS, "outcome", accept="repaid", cost_false_accept=5, report=page)
        flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
        flags += " disable-component-update disable-sync hide-scrollbars window-size=1100,760"
        flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
        places = [f"--user-data-dir={folder}/profile", f"--screenshot={FIGURES / 'report.png'}"]
        command = [browser, *(f"--{flag}" for flag in flags.split()), *places, page.as_uri()]
        subprocess.run(command, check=True, capture_output=True)


if __name__ == "__main__":
    with styled(font_size=15):
        drawn = {"cones": cones(), "cards": cards()}
        drawn |= {
            picture: cutline.lecture(name, slide=slide).figure
            for picture, (name, slide) in SLIDES.items()
        }
        for name, figure in drawn.items():
            figure.savefig(FIGURES / f"{name}.png", dpi=DPI)
    report()
    for path in FIGURES.glob("*.png"):  # A palette makes the files a third of the size.
        Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
            path, optimize=True
        )
