"""Timing, data and printing that every suite shares."""

import logging
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

DATA = Path(os.environ.get("CUTLINE_DATA", Path(__file__).parents[2] / "shared" / "data"))
CUTLINE = [sys.executable, "-m", "cutline"]

logging.getLogger("cutline").setLevel(logging.ERROR)


class NoData(Exception):
    """The public data is not on this machine."""


def data_file(name):
    if not (DATA / name).exists():
        raise NoData(f"{name} is not in the folder of public data; see CONTRIBUTING.md")
    return DATA / name


def machine():
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    models = [line.split(": ")[1] for line in info.splitlines() if line.startswith("model name")]
    vectors = "AVX-512" if "avx512f" in info else "AVX2" if "avx2" in info else "other vectors"
    name = models[0] if models else platform.processor()
    return f"{name}, {os.cpu_count()} cores, {vectors}, Python {platform.python_version()}"


def peak_megabytes():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1000


def heading(*cells):
    row(*cells)
    print("|" + "---|" * len(cells))


def row(*cells):
    shown = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(shown) + " |", flush=True)


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def best_times(contenders, budget=3.0):
    """Each contender's best time, after a warm-up, taking turns so that drift hits all alike."""
    best = {name: seconds(work) for name, work in contenders.items()}
    runner_up = sorted(best.values())[1]
    # Contenders that are far behind, or take very long, are timed only once.
    in_the_running = [name for name in best if best[name] < min(4 * runner_up + 0.5, 20)]
    rounds = int(np.clip(budget / sum(best[name] + 0.02 for name in in_the_running), 2, 20))
    for _ in range(rounds):
        for name, work in contenders.items():
            if name in in_the_running:
                time.sleep(0.1 if best[name] > 0.002 else 0)  # Lets spinning BLAS threads park.
                repeats = max(1, min(200, int(0.02 / best[name])))
                best[name] = min(best[name], *(seconds(work) for _ in range(repeats)))
    return best


def duration(time_taken):
    return f"{time_taken:.3g} s" if time_taken >= 1 else f"{1000 * time_taken:.3g} ms"


def race_heading():
    heading("Work", "cutline", "Fastest peer", "Its time", "Ratio", "Target")


def race(work, ours, peers, target=None, agree=None):
    """Print how many times as fast as the fastest peer we are.

    `agree` takes our result and a peer's, and says whether both did the job.
    """
    if agree:
        own = ours()
        failed = [name for name, peer in peers.items() if not agree(own, peer())]
        assert not failed, f"on {work}, the results of {failed} are not ours"
    times = best_times({"cutline": ours, **peers})
    own = times.pop("cutline")
    peer = min(times, key=times.get)
    ratio = times[peer] / own
    verdict = "" if target is None else f"{target:g}x" + ("" if ratio >= target else " **missed**")
    row(work, duration(own), peer, duration(times[peer]), f"{ratio:.3g}x", verdict)


def command(*arguments, **options):
    """A function that runs a whole process."""
    arguments = [str(argument) for argument in arguments]
    return lambda: subprocess.run(arguments, check=True, capture_output=True, **options)


_MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000)
"""


def measured(*arguments):
    """A process's output and its peak megabytes. A small parent keeps ours out of the count."""
    *lines, peak = command(sys.executable, "-c", _MEASURED, *arguments)().stdout.splitlines()
    return b"\n".join(lines), int(peak)


def simulated(rows, columns, seed=0, task="classify"):
    """Normal columns and a noisy linear target, `label`."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    w = np.random.default_rng(columns).standard_normal(columns) / np.sqrt(columns)
    signal = 2 * X @ w + rng.logistic(size=rows)
    return X, signal if task == "regress" else (signal > 0).astype(np.int64)


def as_frame(X, y):
    return pl.DataFrame(X, schema=[f"x{j}" for j in range(X.shape[1])]).with_columns(label=y)
