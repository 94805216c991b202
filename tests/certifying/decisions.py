"""Trials, as in `coverage`, of the claims about money, time, segments, pairs and each cap."""

from functools import cache

import numpy as np
import polars as pl
from scipy.special import expit
from scipy.stats import norm

import cutline
from tests.certifying.coverage import SHIFT, draw, true_rates
from tests.certifying.structures import all_pairs

AMOUNTS = {
    "lognormal": (lambda rng, rows: rng.lognormal(3.5, 1.5, rows), np.exp(3.5 + 1.5**2 / 2)),
    "pareto": (lambda rng, rows: 20 * (1 + rng.pareto(1.5, rows)), 60.0),
}
"""How each is drawn, and its mean. The second has no variance."""


def payments(seed, rows=40_000, amounts="lognormal"):
    """About 3% are fraud, whatever the amount."""
    rng = np.random.default_rng(seed)
    velocity, distance = rng.normal(size=(2, rows))
    is_fraud = rng.random(rows) < expit(-4.5 + 1.3 * velocity + 0.8 * distance)
    columns = {"velocity": velocity, "distance": distance}
    columns |= {"amount": AMOUNTS[amounts][0](rng, rows).round(2)}
    return pl.DataFrame(columns | {"label": np.where(is_fraud, "fraud", "legit")})


def _fit(table, seed, **options):
    return cutline.fit(table, "y", seed=seed, **{"accept": 1, "learner": "least-squares"} | options)


def true_bad_rate(rule):
    accepts, rejects = true_rates(rule)
    return accepts / (accepts + 1 - rejects)


def _above(cut):
    """The shares of bad and good rows whose x is above a cut-off."""
    return norm.sf(cut), norm.sf(cut - SHIFT)


def cap_on_false_rejects(seed):
    return true_rates(_fit(draw(seed, 600), seed, max_false_reject=0.1))[1] > 0.1


def false_accepts_under_that_cap(seed):
    rule = _fit(draw(seed, 600), seed, max_false_reject=0.1)
    return true_rates(rule)[0] > rule.guarantee.false_accept.bound


def _or_none(trial):
    """A refusal is no broken promise."""

    def refusing(seed):
        try:
            return trial(seed)
        except cutline.CutlineError as refusal:
            assert "There is no cut-off" in str(refusal)  # noqa: PT017
            return None

    refusing.__name__ = trial.__name__
    return refusing


@_or_none
def cap_on_the_bad_rate(seed):
    return true_bad_rate(_fit(draw(seed, 1500), seed, max_bad_rate=0.2)) > 0.2


@_or_none
def false_rejects_under_the_bad_rate_cap(seed):
    rule = _fit(draw(seed, 1500), seed, max_bad_rate=0.2)
    return true_rates(rule)[1] > rule.guarantee.false_reject.bound


@_or_none
def precision_of_any_scores(seed):
    found = cutline.threshold(draw(seed, 800), "x", "y", flag=1, min_precision=0.8, seed=seed)
    bad, good = _above(found.threshold)
    return good / (bad + good) < 0.8


@_or_none
def bad_rate_cap_at_a_moved_cut_off(seed):
    rule = cutline.cutoff(_fit(draw(seed), seed), draw(seed + 10**6, 500), max_bad_rate=0.2)
    return true_bad_rate(rule) > 0.2


def _people(seed, people=150):
    """People have from 1 to 9 rows of one label, with x partly their own."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), rng.integers(1, 10, people))
    y = rng.integers(2, size=people)[person]
    x = 0.8 * rng.normal(size=people)[person] + 0.6 * rng.normal(size=len(person)) + SHIFT * y
    return {"x": x, "y": y, "person": person}


@_or_none
def bad_rate_cap_on_groups(seed):
    found = cutline.threshold(_people(seed), "x", "y", 1, max_bad_rate=0.3, group="person")
    bad, good = _above(found.threshold)
    return bad / (bad + good) > 0.3


def stored_bad_rate(seed):
    rule = _fit(draw(seed), seed)
    return true_bad_rate(rule) > rule.guarantee.bad_rate.bound


def stored_bad_rate_of_groups(seed):
    rule = _fit(_people(seed), seed, group="person")
    return true_bad_rate(rule) > rule.guarantee.bad_rate.bound


def stored_bad_rate_under_another_cap(seed):
    rule = _fit(draw(seed, 600), seed, max_false_accept=0.2)
    return true_bad_rate(rule) > rule.guarantee.bad_rate.bound


def error_at_a_share_accepted(seed):
    rule = cutline.cutoff(_fit(draw(seed), seed), draw(seed + 10**6), accept_share=0.3)
    return np.mean(true_rates(rule)) > rule.guarantee.bound


def _with_amounts(seed, amounts, rows=600):
    return draw(seed, rows) | {
        "amount": AMOUNTS[amounts][0](np.random.default_rng([seed, 1]), rows)
    }


def _money_in_proportion(seed, amounts):
    """Judged against the mean of the amounts as they are, with no limit."""
    costs = {"cost_false_accept": "2*amount", "cost_false_reject": "amount"}
    rule = _fit(_with_amounts(seed, amounts), seed, only="x", **costs)
    return AMOUNTS[amounts][1] * np.dot(true_rates(rule), (1, 0.5)) > rule.guarantee.bound


def money_with_lognormal_amounts(seed):
    return _money_in_proportion(seed, "lognormal")


def money_with_pareto_amounts(seed):
    return _money_in_proportion(seed, "pareto")


@cache
def _new_amounts():
    return pl.DataFrame(_with_amounts(10**6, "lognormal", 200_000))


def money_with_a_cut_off_per_row(seed):
    table, new = _with_amounts(seed, "lognormal"), _new_amounts()
    rule = _fit(table, seed, only="x", cost_false_accept="amount", cost_false_reject=30)
    losses = np.where(new["y"], 30, new["amount"]) * (rule.predict(new) != new["y"].to_numpy())
    return losses.mean() > rule.guarantee.bound


def better_than_trivial_in_money(seed):
    """The labels are coin flips and both costs are the amount, so no rule is better."""
    table = _with_amounts(seed, "pareto") | {"x": draw(seed + 10**6, 600)["x"]}
    costs = {"cost_false_accept": "amount", "cost_false_reject": "amount"}
    return _fit(table, seed, only="x", **costs).guarantee.verdict.proven


def the_latest_period(seed):
    """Earlier rows were far easier, so a test that saw any would promise too much."""
    table, day = draw(seed, 600), np.random.default_rng(seed).permutation(600) // 6
    table["x"] += 4 * (table["y"] - 0.5) * (day < 70)
    rule = _fit(table | {"day": np.datetime64("2024-01-01") + day}, seed, time="day")
    return np.mean(true_rates(rule)) > rule.guarantee.bound


def _in_segments(seed, rows):
    """In segment k, x is shifted by k / 5."""
    table, segment = draw(seed, rows), np.random.default_rng([seed, 1]).integers(5, size=rows)
    return table | {"x": table["x"] + segment / 5, "segment": segment}


def segments_together(seed):
    rule = _fit(_in_segments(seed, 1500), seed, by="segment")
    at_zero, at_one = rule.score({"x": [0.0, 1.0]})
    bad, good = _above(-at_zero / (at_one - at_zero) - np.arange(5) / 5)
    return any((bad + 1 - good) / 2 > [segment.bound for segment in rule.guarantee.segments])


def segments_under_a_cap(seed):
    found = cutline.threshold(_in_segments(seed, 1500), "x", "y", 1, 0.2, by="segment")
    bad, _ = _above(found.threshold - np.arange(5) / 5)
    return any(bad > [segment.bound for segment in found.guarantee.segments])


def _cap_on_pairs(seed, cap, **options):
    table = all_pairs(np.random.default_rng(seed))
    found = cutline.threshold(table, "s", "y", 1, cap, group=["probe", "gallery"], **options)
    return norm.sf(found.threshold) > cap


def all_pairs_of_300_people(seed):
    return _cap_on_pairs(seed, 0.05)


def pairs_held_out_by_subject(seed):
    table = all_pairs(np.random.default_rng(seed), people=120).rename({"s": "x"})
    rule = _fit(table, seed, group=["probe", "gallery"], max_false_accept=0.3)
    return true_rates(rule)[0] > 0.3


def approximate_at_5_percent(seed):
    return _cap_on_pairs(seed, 0.05, approximate=True)


def approximate_at_1_percent(seed):
    return _cap_on_pairs(seed, 0.01, approximate=True)


def approximate_at_a_tenth_of_a_percent(seed):
    return _cap_on_pairs(seed, 0.001, approximate=True)


DECISIONS = [
    cap_on_false_rejects,
    false_accepts_under_that_cap,
    cap_on_the_bad_rate,
    false_rejects_under_the_bad_rate_cap,
    precision_of_any_scores,
    bad_rate_cap_at_a_moved_cut_off,
    bad_rate_cap_on_groups,
    stored_bad_rate,
    stored_bad_rate_of_groups,
    stored_bad_rate_under_another_cap,
    error_at_a_share_accepted,
    money_with_lognormal_amounts,
    money_with_pareto_amounts,
    money_with_a_cut_off_per_row,
    better_than_trivial_in_money,
    the_latest_period,
    segments_together,
    segments_under_a_cap,
    all_pairs_of_300_people,
    pairs_held_out_by_subject,
]
APPROXIMATE = [
    approximate_at_5_percent,
    approximate_at_1_percent,
    approximate_at_a_tenth_of_a_percent,
]
