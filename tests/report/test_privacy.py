import numpy as np
import polars as pl
import pytest
from matplotlib.collections import PathCollection

from cutline.fitting.job import fit_rule
from cutline.fitting.options import FitOptions
from cutline.report import plots, ranking
from cutline.report.aggregates import crowded_cells, quantile_bands, round_grid, thinned
from cutline.report.page import page
from cutline.report.style import as_svg, styled
from cutline.tables.chunk import Chunk
from cutline.tables.options import ReadOptions
from tests.support import mixed_table


def fitted_on(table, target, **options):
    return fit_rule(table, target, FitOptions(features="linear", **options), ReadOptions(), {})


def drawn(rule, sample):
    with styled(10):
        overview = plots.boundary if rule.target.labels else plots.residuals
        return as_svg(overview(rule, sample))


def with_column(sample, name, values):
    return Chunk(sample.numbers | {name: values}, sample.texts, sample.row_numbers)


@pytest.mark.parametrize("target", ["y", "amount"])
def test_no_plot_moves_with_a_row(target):
    fitted = fitted_on(mixed_table(2000)["a", "b", target], target)
    a = fitted.sample.numbers["a"]
    far, farther = (
        with_column(fitted.sample, "a", np.where(a == a.max(), extreme, a + nudge))
        for extreme, nudge in ((50, 0), (5000, 1e-7))
    )
    assert drawn(fitted.rule, far) == drawn(fitted.rule, farther)


def test_nor_with_the_many_rows_of_one_person():
    table = mixed_table(3000)["a", "b", "y"].with_columns(person=np.arange(3000) % 150)
    fitted = fitted_on(table, "y", group="person")
    sample, person = fitted.sample, fitted.sample.cell_keys("person")
    far, farther = (
        with_column(sample, "a", np.where(person == person[0], extreme, sample.numbers["a"]))
        for extreme in (50, 5000)
    )
    assert drawn(fitted.rule, far) == drawn(fitted.rule, farther)


def test_the_cost_is_exact_at_round_cut_offs_with_crowds_between():
    fitted = fitted_on(mixed_table(1000)["a", "b", "y"], "y", accept="good", cost_false_accept=3)
    scores, good = fitted.evidence.tallies[0].value, fitted.evidence.tallies[0].truth == 1
    curve = ranking.cut_offs(fitted.rule, fitted.evidence.tallies[0])
    cuts, costs = np.array(curve.cut_off), curve.cost
    accepted = scores > cuts[:, None]
    assert len(cuts) > 30
    assert cuts == pytest.approx(cuts.round(2), abs=1e-12)
    assert costs == pytest.approx((3 * (accepted & ~good) + (~accepted & good)).mean(axis=1))
    between = -np.diff(accepted.sum(axis=1), prepend=len(scores), append=0)
    assert not np.isin(between, [1, 2, 3, 4]).any()


def test_a_cell_shows_only_with_five_rows():
    x = np.repeat([0.52, 0.12, 0.92], [30, 5, 4])
    across, _, counts = crowded_cells(x, x, [np.array([0.0, 1.0])] * 2, 0)
    assert counts.tolist() == [5, 30]
    assert across == pytest.approx([0.12, 0.52], abs=0.03)


def test_a_rare_class_is_still_drawn():
    table = mixed_table(4000).select("a", "b", y=pl.col("amount") > 5)
    fitted = fitted_on(table, "y")
    marks = plots.boundary(fitted.rule, fitted.sample).axes[0].collections
    assert [len(m.get_offsets()) > 0 for m in marks if isinstance(m, PathCollection)] == [True] * 2


def test_bands_follow_a_spread_that_grows():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 30_000)
    edges, levels = quantile_bands(x, x * rng.normal(size=len(x)), [10, 50, 90])
    middles = (edges[1:] + edges[:-1]) / 2
    assert levels == pytest.approx(np.outer([-1.2816, 0, 1.2816], middles), abs=0.7)


@pytest.mark.parametrize("values", [[], [np.nan], [3.21], [7.0] * 50, [1e-200, 2e-200], [0, 1e100]])
def test_a_grid_exists_for_any_column(values):
    grid = round_grid(np.array(values, float), 400)
    assert len(grid) > 10
    assert (np.diff(grid) > 0).all()
    thinned(grid, np.array(values, float), np.ones(len(values)), 5)


@pytest.mark.parametrize("target", ["y", "amount"])
def test_a_tiny_table_still_gets_a_page(target):
    assert "The rule" in page(fitted_on(mixed_table(12)["a", "b", target], target), "")
