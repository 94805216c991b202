"""Tables as users have them, and whether the default command's bound on each holds.

No flag names the structure. Trials are as in `coverage`.
"""

from functools import cache

import numpy as np
import polars as pl
from scipy.special import expit
from scipy.stats import norm

import cutline

INPUTS = list("abcdefgh")


def distinct(rng, rows, offset=0.0):
    X = rng.normal(size=(rows, len(INPUTS)))
    good = rng.random(rows) < expit(X[:, 0] + X[:, 1] + offset)
    return pl.DataFrame(X, schema=INPUTS).with_columns(y=good.astype(int))


def with_no_record(rng, rows, good_share=0.5):
    """A fifth of the applicants have -9 in every column. The others are easy to tell apart."""
    X, unknown = rng.normal(size=(rows, len(INPUTS))), rng.random(rows) < 0.2
    good = rng.random(rows) < np.where(unknown, good_share, expit(8 * (X[:, 0] + X[:, 1])))
    X[unknown] = -9
    return pl.DataFrame(X, schema=INPUTS).with_columns(y=good.astype(int))


def with_one_atom(rng, rows):
    return with_no_record(rng, rows, good_share=1.0)


def mostly_good(rng, rows):
    return distinct(rng, rows, offset=2.0)


def cities(rng, rows):
    city = rng.integers(40, size=rows)
    good = rng.random(rows) < expit(2 * np.sin(city))
    table = pl.DataFrame({"city": city, "region": city // 5, "y": good.astype(int)})
    return table.with_columns(pl.format("c{}", "city"), pl.format("r{}", "region"))


def loans(rng, key="id", count=100, months=36):
    """Monthly rows of each loan, whose label is a coin flip."""
    loan = np.repeat(np.arange(count), months)
    fixed, monthly = rng.normal(size=(count, 2))[loan], rng.normal(size=(len(loan), 2))
    table = pl.DataFrame(np.hstack([fixed + monthly / 10, monthly]), schema=INPUTS[:4])
    return table.with_columns(pl.Series(key, loan), y=rng.integers(2, size=count)[loan])


def all_pairs(rng, names=("probe", "gallery"), people=300, spread=0.4):
    """Impostors' scores are standard normal, but some people match everyone a little."""
    first, second = np.triu_indices(people)
    likeness, noise = spread * rng.normal(size=people), rng.normal(size=len(first))
    scores = likeness[first] + likeness[second] + np.sqrt(1 - 2 * spread**2) * noise
    table = {names[0]: first, names[1]: second, "y": (first == second).astype(int)}
    return pl.DataFrame(table).with_columns(s=scores + 5 * (first == second))


def saturated(rng, rows=3000):
    """Scores that stop at 1, as 3% of the impostors' do."""
    y = (rng.random(rows) < 0.3).astype(int)
    return pl.DataFrame(
        {"s": np.minimum((rng.normal(size=rows) + 3 * y) / norm.isf(0.03), 1), "y": y}
    )


@cache
def _new_rows(source):
    return source(np.random.default_rng(10**6), 200_000)


def _is_broken(table, source, seed, **options):
    rule, new = cutline.fit(table, "y", seed=seed, **options), _new_rows(source)
    wrong = rule.predict(new) != new["y"].to_numpy()
    counted = wrong[new["y"] == 0] if "max_false_accept" in options else wrong
    return None if rule.guarantee.bound is None else counted.mean() > rule.guarantee.bound


def every_row_five_times(seed):
    return _is_broken(pl.concat([distinct(np.random.default_rng(seed), 200)] * 5), distinct, seed)


def oversampled_labels(seed):
    """The claim is about the source before oversampling."""
    table = mostly_good(np.random.default_rng(seed), 600)
    return _is_broken(pl.concat([table, *[table.filter(y=0)] * 4]), mostly_good, seed)


def no_record_rows(seed):
    return _is_broken(with_no_record(np.random.default_rng(seed), 1000), with_no_record, seed)


def no_record_rows_and_copies(seed):
    table = pl.concat([with_no_record(np.random.default_rng(seed), 300)] * 4)
    return _is_broken(table, with_no_record, seed)


def one_pure_atom(seed):
    return _is_broken(with_one_atom(np.random.default_rng(seed), 1000), with_one_atom, seed)


def correlated_codes_under_a_cap(seed):
    table = cities(np.random.default_rng(seed), 4000)
    return _is_broken(table, cities, seed, accept=1, max_false_accept=0.1)


def a_repeating_key(seed):
    bound = cutline.fit(
        loans(np.random.default_rng(seed), months=12), "y", seed=seed
    ).guarantee.bound
    return None if bound is None else bound < 0.5


def saturated_scores(seed):
    cut = cutline.threshold(saturated(np.random.default_rng(seed)), "s", "y", 1, 0.01).threshold
    return cut < 1 and norm.sf(cut * norm.isf(0.03)) > 0.01


def all_pairs_of_subjects(seed):
    try:
        cut = cutline.threshold(all_pairs(np.random.default_rng(seed)), "s", "y", 1, 0.01).threshold
    except cutline.CutlineError:
        return None
    return norm.sf(cut) > 0.01


INDEPENDENT = [no_record_rows, one_pure_atom, correlated_codes_under_a_cap, saturated_scores]
DEPENDENT = [
    every_row_five_times,
    oversampled_labels,
    no_record_rows_and_copies,
    a_repeating_key,
    all_pairs_of_subjects,
]
