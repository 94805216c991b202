"""The report's curves. Each is drawn from figures that `--json` also gives."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.special import ndtri

from cutline.figures import percent, visible
from cutline.report.colours import BLUE, GREY, RED
from cutline.report.ranking import Band, CutOffs, Discrimination, ErrorCurve
from cutline.rule.record import Record, score_sign
from cutline.words.rates import is_floor, short_name, wording

_DET_TICKS = np.array([1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8])
_MARGINS = {"left": 0.16, "right": 0.95, "bottom": 0.16, "top": 0.89}


def chart(title: str, across: str, up: str) -> tuple[Figure, Axes]:
    """An empty chart, with fixed margins since working out a layout takes longer than drawing."""
    figure = Figure(figsize=(4.6, 3.2))
    figure.set_layout_engine("none")
    figure.text(0.02, 0.94, title, fontweight="bold")
    axes = figure.subplots(gridspec_kw=_MARGINS)
    axes.set(xlabel=across, ylabel=up)
    axes.locator_params(nbins=5)
    return figure, axes


def short(text: str, most: int = 28) -> str:
    text = visible(text)
    return text if len(text) <= most else text[: most - 1] + "\u2026"


def _own_rates(rule: Record) -> np.ndarray:
    """The shares of bad rows accepted and of good ones rejected, at the rule's cut-off."""
    counts = np.array(rule.guarantee.counts)
    return counts[[0, 1], [1, 0]] / counts.sum(axis=1)


def roc(rule: Record, curve: ErrorCurve, figures: Discrimination) -> Figure:
    bad, good = (
        f"{short(own.text, 18)} {wording(rule.target).accepted}" for own in rule.target.labels
    )
    figure, axes = chart("ROC curve", bad, good)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    axes.plot(curve.false_accept, 1 - np.array(curve.false_reject), label=f"AUC {figures.auc:.3f}")
    accepts, rejects = _own_rates(rule)
    axes.plot(accepts, 1 - rejects, "o", color=RED, label="the rule's cut-off")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    return figure


def det(rule: Record, curve: ErrorCurve, figures: Discrimination) -> Figure:
    (bad, good), words = (short(own.text, 18) for own in rule.target.labels), wording(rule.target)
    figure, axes = chart("DET curve", f"{bad} {words.accepted}", f"{good} {words.rejected}")
    least = np.minimum(0.5 / np.sum(rule.guarantee.counts, axis=1), 0.04)

    def placed(rates: np.ndarray) -> np.ndarray:
        return ndtri(rates.clip(least[:, None], 0.9999))

    equal = figures.equal_error_rate or 0.0
    axes.plot(*placed(np.array([curve.false_accept, curve.false_reject])))
    axes.plot(*placed(_own_rates(rule)[:, None]), "o", color=RED, label="the rule's cut-off")
    axes.plot(
        *placed(np.full((2, 1), equal)), "s", color=GREY, label=f"equal errors, {percent(equal)}"
    )
    for axis, low in zip((axes.xaxis, axes.yaxis), least, strict=True):
        ticks = _DET_TICKS[low <= _DET_TICKS]
        axis.set_ticks(ndtri(ticks), list(map(percent, ticks)), fontsize="small")
    axes.set(xlim=ndtri([least[0] * 0.8, 0.9]), ylim=ndtri([least[1] * 0.8, 0.9]))
    axes.legend(loc="upper right")
    return figure


def rate_name(rule: Record) -> str:
    """The name of the rate in a chart. A rule that flags shows that of its own label."""
    return f"rate of {short(rule.target.labels[1].text, 18)}" if rule.target.flags else "bad rate"


def calibration(rule: Record, bands: list[Band]) -> Figure:
    figure, axes = chart("Calibration, by score band", f"predicted {rate_name(rule)}", "observed")
    rates = np.array([(b.predicted, b.bad_rate, b.at_least, b.at_most) for b in bands], float).T
    predicted, seen, *limits = 1 - rates if rule.target.flags else rates
    top = np.nanmax([predicted, seen, *limits])
    axes.plot([0, top], [0, top], color=GREY, linewidth=0.8, label="perfect")
    if np.isfinite(limits).any():
        axes.vlines(predicted, *limits, color=BLUE, alpha=0.35, linewidth=3, label="bounds")
    axes.plot(predicted, seen, "o", markersize=4)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left")
    return figure


def _against_cut_off(
    rule: Record, title: str, up: str, curve: CutOffs
) -> tuple[Figure, Axes, np.ndarray]:
    across = "cut-off, before each row's own part" if rule.formula.cut_off_terms else "cut-off"
    figure, axes = chart(title, across, up)
    axes.axvline(rule.stated_threshold, color=GREY, linestyle="--", label="the rule's")
    return figure, axes, score_sign(rule) * np.array(curve.cut_off)


def rates_by_cut_off(rule: Record, curve: CutOffs) -> Figure:
    accepted, among = wording(rule.target).accepted, short_name("bad_rate", rule.target)
    figure, axes, cuts = _against_cut_off(rule, f"Share {accepted} and {among}", "share", curve)
    bad_rate = np.array(curve.bad_rate, float)
    axes.plot(cuts, curve.accepted, label=accepted)
    axes.plot(
        cuts,
        1 - bad_rate if is_floor("bad_rate", rule.target) else bad_rate,
        color=RED,
        label=among,
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylim(0, 1.02)
    axes.legend()
    return figure


def cost_by_cut_off(rule: Record, curve: CutOffs) -> Figure:
    up = "cost per row" if rule.guarantee.measure == "cost" else "mistakes per row"
    figure, axes, cuts = _against_cut_off(rule, "Cost against cut-off", up, curve)
    axes.plot(cuts, curve.cost)
    axes.set_ylim(0, None)
    axes.legend()
    return figure


def by_period(
    title: str,
    periods: pl.Series,
    values: pl.Series,
    level: tuple[str, float] | None,
    is_share: bool,
) -> Figure:
    """One figure per period, against a named level."""
    figure, axes = chart(title, "period", title.lower())
    names = periods.to_list()
    axes.plot(values.to_numpy(), marker="o", markersize=3)
    if level:
        axes.axhline(level[1], color=RED, linestyle="--", label=level[0])
        axes.legend()
    ticks = np.array(MaxNLocator(3, integer=True).tick_values(0, len(names) - 1), int)
    ticks = np.unique(ticks[(ticks >= 0) & (ticks < len(names))])
    axes.set_xticks(ticks, [names[at] for at in ticks], fontsize="small")
    axes.set_ylim(0, axes.get_ylim()[1] * 1.1)
    if is_share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
