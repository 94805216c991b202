"""Streams of 50 periods in which nothing changes, and whether the monitor ever raises an alarm.

With labels, the rule errs exactly as often as its bound allows, which is the hardest case.
"""

from functools import cache

import numpy as np
import polars as pl

import cutline

PERIODS = 50
LOOKS = (1, 2, 4, 8, 16, 32, PERIODS)
"""On single rows, a period's alarm stays in every later look."""


def applicants(rng, rows, per_person=1):
    """A person's rows are nearly alike, and have one label."""
    people = rows // per_person
    a, b, noise = rng.normal(size=(3, people))
    kind = rng.choice(list("pqrs"), people, p=[0.6, 0.3, 0.08, 0.02])
    y = (3 * a + np.exp(b) + 2 * (kind == "p") + noise > 2).astype(int)
    table = pl.DataFrame({"a": a, "b": np.exp(b), "kind": kind, "y": y, "who": np.arange(people)})
    table = table[np.repeat(np.arange(people), per_person)]
    return table.with_columns(pl.col("a") + rng.normal(size=table.height) / 1000)


@cache
def rule_of(seed, per_person=1):
    table = applicants(np.random.default_rng([seed, 1]), 600 * per_person, per_person)
    who = {"group": "who"} if per_person > 1 else {"ignore": "who"}
    return cutline.fit(table, "y", accept=1, features="linear", **who)


def stream(rule, seed, rows, error, per_person=1, periods=PERIODS):
    """`error` is the chance of a mistake: one, or one for each person."""
    rng = np.random.default_rng(seed)
    table = applicants(rng, rows * periods, per_person)
    wrong = (rng.random(table.height // per_person) < error)[table["who"]]
    period = np.arange(table.height) // rows + 1
    return table.with_columns(period=period, y=rule.predict(table) ^ wrong)


def at_its_bounds(rule, seed, per_person=1):
    """Rejected rows make up for the mistakes that the bound on the bad rate does not allow."""
    bound, bad_rate = rule.guarantee.bound, min(rule.guarantee.bad_rate.bound, rule.guarantee.bound)
    accepted = stream(rule, seed, 100, 0, per_person)["y"].to_numpy()[::per_person] == 1
    among_rejected = (bound - accepted.mean() * bad_rate) / (1 - accepted.mean())
    return stream(rule, seed, 100, np.where(accepted, bad_rate, among_rejected), per_person)


def _ever(rule, rows_at, **flags):
    return any(cutline.monitor(rule, rows_at(look), **flags).alarm for look in LOOKS)


def _up_to(table):
    return lambda look: table.filter(pl.col("period") <= look)


def with_labels(seed):
    rule = rule_of(seed % 50)
    return _ever(rule, _up_to(at_its_bounds(rule, seed)), time="period")


def without_labels_in_periods_of_ten_rows(seed):
    rule = rule_of(seed % 50)
    return _ever(rule, _up_to(stream(rule, seed, 10, 0).drop("y")), time="period")


def grouped_rows(seed):
    """A fifth of each person's ten rows are spread over all periods."""
    rule = rule_of(seed % 50, 10)
    table = at_its_bounds(rule, seed, 10)
    is_late = np.random.default_rng(seed).random(table.height) < 0.2
    later = np.random.default_rng(seed).integers(1, PERIODS + 1, table.height)
    table = table.with_columns(period=np.where(is_late, later, table["period"]))
    return _ever(rule, _up_to(table), time="period")


def sorted_files(seed):
    """No times are given, and the mistakes come first."""
    rule = rule_of(seed % 50)
    table = at_its_bounds(rule, seed)
    return _ever(rule, _up_to(table.sort(pl.col("y") == rule.predict(table))))


def outcomes_that_arrive_late(seed):
    """Only accepted rows get one: the bad after a period, and the good after six."""
    rule = rule_of(seed % 50)
    table = stream(rule, seed, 20, rule.guarantee.bad_rate.bound)
    is_accepted = pl.Series(rule.predict(table) == 1)

    def known_at(look):
        is_known = is_accepted & (pl.col("period") + 5 * pl.col("y") <= look)
        return _up_to(table.with_columns(y=pl.when(is_known).then("y")))(look)

    return _ever(rule, known_at, time="period")


CALM = [
    with_labels,
    without_labels_in_periods_of_ten_rows,
    grouped_rows,
    sorted_files,
    outcomes_that_arrive_late,
]
