"""How often the guarantees fail, how tight they are, and how long they take."""

import logging
from functools import partial

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from scipy.stats import norm

import cutline
from benchmarks.harness import data_file, duration, heading, row, seconds
from cutline import bounds
from tests.certifying.coverage import BOUNDS, CLAIMS, LEAKS
from tests.certifying.structures import DEPENDENT, INDEPENDENT


def _outcomes(trial, seeds):
    logging.getLogger("cutline").setLevel(logging.ERROR)
    return list(map(trial, seeds))


def count_misses(trials, runs, allowed):
    for trial in trials:
        parts = Parallel(n_jobs=-1)(delayed(_outcomes)(trial, range(k, runs, 2)) for k in (0, 1))
        given = [is_broken for part in parts for is_broken in part if is_broken is not None]
        name = trial.__name__.replace("_", " ")
        row(name, f"{runs:,}", f"{len(given):,}", f"{int(sum(given)):,}", allowed)


def coverage():
    """Broken bounds on sources whose true error is known. 5% are allowed."""
    heading("Claim", "Runs", "With a bound", "Misses", "Most allowed")
    count_misses(CLAIMS + LEAKS, 2000, 149)
    count_misses(BOUNDS, 20_000, 1117)


def structures():
    """The same for default commands on tables with copies, look-alikes and keys."""
    heading("Table", "Runs", "With a bound", "Misses", "Most allowed")
    count_misses(INDEPENDENT + DEPENDENT, 2000, 149)


def slack():
    """Bound less estimate, at 95% confidence."""
    heading("Sample", "cutline", "Textbook")
    for errors, n in ((0, 200), (4, 400), (40, 400), (500, 2000)):
        tight, loose = (
            bound(errors, n) - errors / n for bound in (bounds.binomial, bounds.hoeffding)
        )
        row(f"{errors} errors in {n:,} held-out rows (Hoeffding)", tight, loose)
    for dear in (5, 10, 1000):
        mean, tight = (40 + 4 * dear) / 400, bounds.bounded_mean([0, 1, dear], dear, [356, 40, 4])
        row(
            f"40 losses of 1 and 4 of {dear:,} in 400 (Hoeffding)",
            tight - mean,
            dear * bounds.hoeffding(0, 400),
        )
    table = {"s": np.arange(2001), "y": np.arange(2001) == 2000}
    capped = cutline.threshold(table, "s", "y", True, 0.01).guarantee
    row(
        "a 1% cap on 2,000 bad rows (Hoeffding)",
        capped.bound - capped.estimate,
        bounds.hoeffding(0, 2000),
    )
    tight, loose = (bound(5, 1561, 2) - 5 / 1561 for bound in (bounds.hyperplane, bounds.vc))
    row("5 training errors in 1,561, two terms (VC)", tight, loose)


def against_mapie():
    """Genuine cases accepted under a 5% cap, mean of 50 draws, with scores 2.5 deviations apart."""
    from mapie.risk_control import BinaryClassificationController

    heading("Negatives", "cutline", "MAPIE's default", "Its best")
    # Its fixed sequence is given a fine grid, from strict to lax.
    finest = {
        "fwer_method": "fixed_sequence",
        "list_predict_params": np.linspace(0.999, 0.001, 999),
    }
    for negatives in (100, 200, 500, 1000, 2000):
        accepted = []
        for seed in range(50):
            y = np.arange(2 * negatives) % 2
            chances = norm.cdf(np.random.default_rng(seed).normal(size=len(y)) + 2.5 * y - 1.25)
            cut_offs = [cutline.threshold({"s": chances, "y": y}, "s", "y", 1, 0.05).threshold]
            for options in ({}, finest):
                peer = BinaryClassificationController(
                    lambda X: np.c_[1 - X, X], "fpr", 0.05, confidence_level=0.95, **options
                )
                theirs = peer.calibrate(chances[:, None], y).best_predict_param
                cut_offs.append(1 if theirs is None else theirs)
            accepted.append(norm.sf(norm.ppf(cut_offs) - 1.25))
        ours, *theirs = np.mean(accepted, axis=0)
        row(negatives, *(f"{share:.1%}" for share in (ours, theirs[0], max(theirs))))


def digits():
    """USPS 1 v 5 on intensity and symmetry."""
    rows = np.loadtxt(data_file("usps/features.train"))
    table = pl.DataFrame(
        rows[np.isin(rows[:, 0], (1, 5))], schema=["digit", "intensity", "symmetry"]
    )
    mean = np.mean([cutline.fit(table, "digit", seed=seed).guarantee.bound for seed in range(100)])
    whole = cutline.fit(table, "digit", holdout=0, learner="optimal", features="linear").guarantee
    heading("Way", "Bound", "Target")
    row("default fit, mean of 100 splits", f"{mean:.2%}", "1.45%")
    row("no hold-out, optimal line", f"{whole.bound:.2%}", "2.5%")
    row(
        "the same line, textbook VC bound",
        f"{bounds.vc(round(whole.estimate * whole.rows), whole.rows, 2):.1%}",
        "",
    )


def speed():
    """`bounds.bounded_mean`."""
    heading("Losses", "Time", "Target")
    for n in (10, 1000, 10**6, 10**9):
        work = partial(bounds.bounded_mean, [0, 1, 5], 5, [7 * n // 10, n // 5, n // 10])
        row(f"{n:,} of three values", duration(min(seconds(work) for _ in range(3))), "50 ms")
    work = partial(bounds.bounded_mean, np.random.default_rng(0).random(25_000), 1)
    row("25,000 distinct", duration(min(seconds(work) for _ in range(3))), "500 ms")


PARTS = [coverage, structures, slack, against_mapie, digits, speed]
