"""Caps on the bad rate, money and time, beside what a lender or a fraud team would use."""

from functools import partial

import numpy as np
import polars as pl
from scipy.special import expit
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import cutline
from benchmarks import card_peers
from benchmarks.guarantees import count_misses
from benchmarks.harness import data_file, heading, row
from tests.certifying.decisions import APPROXIMATE, DECISIONS, payments

SIZES = ((0.1, 300), (0.1, 1000), (0.05, 1000), (0.05, 5000))
RUNS = 200


def coverage():
    """Broken bounds on sources whose true error is known. 5% are allowed."""
    heading("Claim", "Runs", "With a bound", "Misses", "Most allowed")
    count_misses(DECISIONS, 2000, 149)
    count_misses(APPROXIMATE, 2000, "not proven")


def _applicants(rng, rows):
    scores = rng.standard_normal(rows)
    return {"s": scores, "y": (rng.random(rows) < expit(1.8 + 1.5 * scores)).astype(int)}


def _chances(X):
    return np.c_[expit(-1.8 - 1.5 * X[:, 0]), expit(1.8 + 1.5 * X[:, 0])]


def _by_mapie(method, training, test, cap):
    """The share accepted. MAPIE is given the true probabilities."""
    from mapie.risk_control import BinaryClassificationController

    peer = BinaryClassificationController(_chances, "precision", 1 - cap, 0.95, fwer_method=method)
    if method == "split_fixed_sequence":
        if training is None:
            aside = len(test["y"]) // 5
            training = {name: cells[:aside] for name, cells in test.items()}
            test = {name: cells[aside:] for name, cells in test.items()}
        peer.learn_fixed_sequence_order(training["s"][:, None], training["y"], binary=True)
    chance = peer.calibrate(test["s"][:, None], test["y"]).best_predict_param
    if chance is None:
        return 0.0
    return norm.sf((np.log(chance / (1 - chance)) - 1.8) / 1.5) if chance else 1.0


def _by_cutline(training, test, cap):
    try:
        if training is None:
            return norm.sf(cutline.threshold(test, "s", "y", 1, max_bad_rate=cap).threshold)
        rule = cutline.fit(training, "y", accept=1, max_bad_rate=cap, test=test)
    except cutline.CutlineError:
        return 0.0
    return rule.predict({"s": norm.ppf(np.arange(0.5, 2000) / 2000)}, allow_shift=True).mean()


def bad_rate():
    """The mean share accepted under a cap on the bad rate, over 200 draws. A refusal counts as 0.

    `fit` and MAPIE's split sequence also get 7/3 as many training rows. Beside `threshold`, which
    gets none, that sequence is learnt on a fifth of the rows.
    """
    methods = ("bonferroni_holm", "bonferroni", "split_fixed_sequence")
    heading("Command", "Cap, tested rows", "cutline", "MAPIE's default", "Its best", "Ratios")
    for command in ("fit", "threshold"):
        for cap, rows in SIZES:
            ways, shares = [_by_cutline, *(partial(_by_mapie, m) for m in methods)], []
            for seed in range(RUNS):
                rng = np.random.default_rng(seed)
                test, training = _applicants(rng, rows), _applicants(rng, rows * 7 // 3)
                shares.append(
                    [way(training if command == "fit" else None, test, cap) for way in ways]
                )
            ours, default, *others = np.mean(shares, axis=0)
            best = max(default, *others)
            ratios = f"{ours / default:.2f}, {ours / best:.2f}"
            row(f"`{command}`", f"{cap:.0%}, {rows:,}", ours, default, best, ratios)


def _money_lost(flagged, table, fee):
    is_fraud = (table["label"] == "fraud").to_numpy()
    return np.where(is_fraud, table["amount"] * ~flagged, fee * flagged).mean()


def fraud():
    """Money lost per payment on a million new ones, in five draws of 40,000 to fit on.

    The flat costs are the best of 13, picked in hindsight on the new payments.
    """
    heading("Amounts", "Fee", "Cost from the column", "Best flat costs", "Saving")
    for amounts, fee in (("lognormal", 5), ("lognormal", 20), ("pareto", 5)):
        new, lost = payments(10**6, 10**6, amounts), []
        for seed in range(5):
            fit = partial(cutline.fit, payments(seed, amounts=amounts), "label", flag="fraud")
            rules = (
                fit(cost_miss=miss, cost_false_alarm=fee)
                for miss in ("amount", *np.geomspace(10, 1000, 13))
            )
            own, *flat = (_money_lost(rule.predict(new) == "fraud", new, fee) for rule in rules)
            lost.append((own, min(flat)))
        own, flat = np.mean(lost, axis=0)
        row(amounts, fee, own, flat, f"{1 - own / flat:.0%}")


def lending_club():
    """Trained on loans up to 2010 and tested on 2011, without `recoveries`."""
    path, policy = data_file("more/lending-club.csv.gz"), "Does not meet the credit policy. Status:"
    loans = pl.read_csv(path, try_parse_dates=True, infer_schema_length=None).with_columns(
        earliest_cr_line=(pl.col("issue_d") - pl.col("earliest_cr_line")).dt.total_days(),
        y=pl.col("loan_status").str.ends_with("Fully Paid").cast(pl.Int8),
    )
    heading("Loans", "cutline's AUC", "Lines", "optbinning's AUC", "Lines")
    for name, prefixes in (("Within the credit policy", [""]), ("All", ["", policy])):
        accept, reject = (
            [p + status for p in prefixes] for status in ("Fully Paid", "Charged Off")
        )
        rule = cutline.fit(
            path,
            "loan_status",
            accept=accept,
            reject=reject,
            time="issue_d",
            test_from=2011,
            scale="600:50:20",
            cost_false_accept="0.6*loan_amnt",
            cost_false_reject="0.15*loan_amnt",
            ignore="recoveries",
        )
        is_late = (loans["issue_d"].dt.year() == 2011).to_numpy()
        X, y = card_peers.as_pandas(loans.drop("issue_d", "recoveries", "loan_status"))
        early = loans["loan_status"].is_in(accept + reject).to_numpy() & ~is_late
        peer = card_peers.optbinning(X[early], y[early])
        scores = rule.score(path)[is_late], peer.predict_proba(X[is_late])[:, 1]
        ours, theirs = (f"{roc_auc_score(y[is_late], own):.4f}" for own in scores)
        row(name, ours, len(rule.table()), theirs, card_peers.optbinning_lines(peer))


PARTS = [coverage, bad_rate, fraud, lending_club]
