"""How a rule was made and tested, in plain words."""

import math
from collections.abc import Iterator

from cutline.figures import exact, figure, percent
from cutline.rule.record import Record
from cutline.words.claims import search_outcome

_TERMS = {
    "ramps": "a scorecard of steps, ramps and pairs",
    "bins": "a scorecard of steps",
    "linear": "one weight for each column or category",
    "squares": "a weight for the square of each column",
    "poly2": "weights for the columns and their products in twos",
    "poly3": "weights for the columns and their products up to threes",
    "digits": "weights for the intensity and symmetry of an image",
}
_METHODS = {
    "clopper-pearson": "the exact binomial (Clopper-Pearson) bound",
    "gaffke": "Gaffke's bound on a mean with a known maximum",
    "order-statistic": "an order statistic of the tested rows, with its exact binomial confidence",
    "hypergeometric": "hypergeometric tail inversion, over every hyperplane in these terms",
    "chernoff": "Chernoff's bound, on sets of pairs in which no subject repeats",
    "approximate": "the usual interval for pairs of subjects, which is not proven",
}


def how_it_was_made(rule: Record) -> list[str]:
    training = rule.training
    if training.learner == "threshold":
        return ["The scores come from another model. cutline chose only the cut-off."]
    period = training.period and f", from {training.period.first} to {training.period.last}"
    said = [f"It was fitted on {training.rows.train:,} rows{period or ''}."]
    if training.rows.unlabelled:
        said.append(f"{training.rows.unlabelled:,} rows had no label, and were left out.")
    said.append(f"It is {_TERMS.get(training.features, training.features)}.")
    if training.compared:
        said.append(
            f"It was chosen among {len(training.compared)} candidates, by cross-validation inside "
            "the training rows. A shorter rule or a plainer learner gives way only to a clear gain."
        )
    else:
        said.append(f"There was one candidate: {training.learner}.")
    if training.search:
        said.append(search_outcome(training.search))
    if training.weight:
        said.append("Weights were used in training only.")
    return [*said, *_scale(rule)]


def _scale(rule: Record) -> Iterator[str]:
    found, formula = rule.formula.calibration, rule.formula
    if not (found and found.slope > 0 and formula.whole_points) or rule.edited:
        return
    at_even_odds = round(-found.offset / found.slope), 1, math.log(2) / found.slope
    points, odds, to_double = rule.training.scale or at_even_odds
    label = rule.target.labels[1].text
    yield (
        f"At {exact(points)} points the odds of {label} are {exact(odds)} to 1, and every "
        f"{figure(to_double)} points more double them."
    )


def what_the_claims_rest_on(rule: Record) -> list[str]:
    guarantee, said = rule.guarantee, []
    if method := _METHODS.get(guarantee.method):
        said.append(f"The method is {method}, on {guarantee.rows:,} {guarantee.unit}s.")
    if guarantee.basis != "training":
        no_say = "The tested rows had no say in the terms, the learner or the weights."
        if rule.goal.cap:
            no_say += " They set at most the cut-off, which the method allows for."
        said.append(no_say)
    tries = "no other rule was" if guarantee.tries == 1 else f"at most {guarantee.tries} rules were"
    return [
        *said,
        "No bound covers a change in the source of the rows. The monitor command looks for one.",
        f"It is assumed that {tries} tried on these rows, which cutline cannot know. Picking the "
        "best of more voids the claims.",
        f"Each claim has its own chance of failing, of {percent(1 - guarantee.confidence)}.",
    ]
