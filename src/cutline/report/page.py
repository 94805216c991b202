"""One self-contained HTML page about a rule, for a reviewer."""

import base64
from collections.abc import Iterator

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from cutline.certifying.certify import Tested as Fitted
from cutline.figures import exact, figure, signed
from cutline.objectives import Regression, TwoClasses
from cutline.report import plots
from cutline.report.style import as_svg, styled
from cutline.words import card, claims

_METHODS = {
    "clopper-pearson": "the exact binomial (Clopper-Pearson) bound",
    "gaffke": "Gaffke's bound on a mean with a known maximum",
    "order-statistic": "an order statistic of the tested rows, with its exact binomial confidence",
    "hypergeometric": "hypergeometric tail inversion, over every hyperplane in these terms",
    "chernoff": "Chernoff's bound, on sets of pairs in which no subject repeats",
    "approximate": "the usual interval for pairs of subjects, which is not proven",
    "none": "no bound",
}


def page(fitted: Fitted, command: str) -> str:
    rule = fitted.rule
    environment = Environment(
        loader=PackageLoader("cutline.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"figure": figure, "exact": exact, "signed": signed}
    with styled(font_size=10):
        overview = [(name, _inline(drawn)) for name, drawn in _overview(fitted)]
        drawn_columns = plots.column_plots(rule, fitted.sample) if fitted.sample else ()
        columns = [(name, _inline(drawn)) for name, drawn in drawn_columns]
    return environment.get_template("page.html").render(
        rule=rule,
        heading=card.heading(rule),
        sentences=claims.sentences(rule.guarantee, rule.target, rule.goal) + claims.cautions(rule),
        method=_METHODS[rule.guarantee.method],
        mistakes=claims.mistakes_table(rule.guarantee, rule.target, rule.goal),
        search=rule.training.search and claims.search_outcome(rule.training.search),
        entries=card.entries(rule),
        remarks=card.remarks(rule),
        overview=overview,
        columns=columns,
        most_columns=plots.MOST_COLUMN_PLOTS,
        command=command,
    )


def _overview(fitted: Fitted) -> Iterator[tuple[str, Figure]]:
    rule = fitted.rule
    if isinstance(rule.objective, TwoClasses) and len(fitted.evidence.tallies[0].count):
        yield "Cost against cut-off", plots.cost_by_cut_off(rule, fitted.evidence.tallies[0])
    if fitted.sample is None:
        return
    if isinstance(rule.objective, Regression):
        yield "Residuals", plots.residuals(rule, fitted.sample)
    if plots.has_boundary(rule):
        yield "The boundary", plots.boundary(rule, fitted.sample)


def _inline(drawn: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(as_svg(drawn)).decode()
