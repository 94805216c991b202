"""A guarantee in sentences. Bounds are always rounded up."""

from collections.abc import Callable

from cutline.errors import listing
from cutline.figures import exact, figure, percent, percent_left
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Bounded, Capped, Guarantee, Verdict
from cutline.rule.record import Record
from cutline.rule.target import Target
from cutline.rule.training import Search
from cutline.words.rates import is_floor, subject, wording

_DOUBTS = {
    "copies": ("Many rows look like copies", "If they are separate cases, give --keep-copies"),
    "key": (
        "Rows that share {} may belong together",
        "If they do, give --group {}; if not, --independent",
    ),
    "pairs": (
        "Rows share both {}, as comparisons of pairs do",
        "Give --group twice, once for each, or if that does not matter, --independent",
    ),
    "trained key": (
        "Values of {} in these rows were also in training",
        "Test on others, or if rows that share one are unrelated, give --independent",
    ),
    "absent key": (
        "Training rows shared {}, which this table lacks",
        "Add it, or if no two rows of either table belong together, give --independent",
    ),
}
_CASES = {
    "row": "on the {} rows",
    "group": "in an average {} group",
    "pair": "in an average {} pair",
    "distinct row": "on the distinct {} rows",
}


def sentences(guarantee: Guarantee, target: Target, goal: Goal, whole: bool = True) -> list[str]:
    """The guarantee in words. Unless `whole`, the bad rate is stated only under its cap."""
    said = _claims(guarantee, target, goal, whole)
    if guarantee.no_bound_because:
        said.append(f"There is no bound: {guarantee.no_bound_because}.")
    said += _sides(target) + doubt_sentences(guarantee)
    if guarantee.verdict:
        said += _verdict(guarantee, guarantee.verdict, target, goal)
    if guarantee.contradicts_stored:
        said.append("These rows contradict the stored guarantee: their source may have changed.")
    if guarantee.bound is not None or guarantee.verdict:
        said += _assumptions(guarantee)
    return said


def _sides(target: Target) -> list[str]:
    """Which rows each class holds, where its label does not say."""
    said = [
        f"Here {label.text!r} also stands for {listing(own.text for own in label.also)}."
        for label in reversed(target.labels)
        if label.also
    ]
    if target.leaves_others_out:
        said.append("Rows of any other label are left out of every claim.")
    return said


def doubt_sentences(guarantee: Guarantee) -> list[str]:
    """The doubt that widened or withheld the claims, and the flags that settle it."""
    if not (doubt := guarantee.doubt):
        return []
    what, remedy = _DOUBTS[doubt.kind]
    names = " and ".join(map(repr, doubt.columns))
    widened = ", so each claim is the wider of two tests" if guarantee.bound is not None else ""
    return [f"{what.format(names)}{widened}. {remedy.format(names)}."]


def mistakes_table(guarantee: Guarantee, target: Target, goal: Goal) -> list[list[str]]:
    """A heading and a row per label, or nothing in regression."""
    if not guarantee.tested:
        return []
    labels, counts = [label.text for label in target.labels], guarantee.counts
    rows = "training" if guarantee.basis == "training" else "tested"
    rows += "" if guarantee.unit == "row" else " rows"
    wrong = [f"{sum(row) - row[at]:,} of {sum(row):,}" for at, row in enumerate(counts)]
    if len(labels) != 2:
        lines = [[f"{label} missed", n] for label, n in zip(labels, wrong, strict=True)]
        return [["", rows], *lines] if labels else []
    table = [
        ["", rows, "cost each"],
        [f"{labels[0]} {wording(target).accepted}", wrong[0], _cost(goal, 0)],
        [f"{labels[1]} {wording(target).rejected}", wrong[1], _cost(goal, 1)],
    ]
    return table if guarantee.measure == "cost" else [row[:2] for row in table]


def _cost(goal: Goal, label: int) -> str:
    factor, amount = exact(goal.costs[label]), goal.amounts[label] if goal.amounts else None
    if amount is None:
        return factor
    return amount if factor == "1" else f"{factor} * {amount}"


def interval_sentences(rule: Record) -> list[str]:
    found, widths = rule.guarantee.interval, rule.formula.widths
    if not (found and widths) or found.bound is None:
        return []
    least, most = (
        figure(found.bound * size, up=True) for size in (min(widths.sizes), max(widths.sizes))
    )
    return [
        f"Each row's own interval covers as many, and reaches from {least} to {most} either way."
    ]


def cautions(rule: Record) -> list[str]:
    """What a reader should know before relying on the claims."""
    said = interval_sentences(rule)
    if column := rule.training.decisive:
        said.append(
            f"Column {column!r} nearly decides {rule.target.name!r} by itself. Is it known when "
            "the decision is made? If not, --ignore it."
        )
    if rule.version == 1 and rule.guarantee.unit == "distinct row":
        said.append("This bound may not hold, as rows that only look alike were counted once.")
        said.append("Get a new one with `cutline certify RULE DATA -o NEW`.")
    return said


def search_outcome(search: Search) -> str:
    found = f"The training mistakes cost {figure(search.train_cost, 6)}"
    if search.optimal:
        return f"{found}, which is proven optimal."
    gap = figure(search.train_cost - search.lower_bound, 6, up=True)
    return f"{found}. A better line is not ruled out: the remaining gap is {gap}."


def _confidence(guarantee: Guarantee) -> str:
    tries = f", allowing for {guarantee.tries} tries" if guarantee.tries > 1 else ""
    about = "approximate, not proven: about " if guarantee.method == "approximate" else ""
    return f"({about}{percent(guarantee.confidence, 12)} confidence{tries})"


def _claim(about: str, claim: Bounded, shown: Callable[..., str], guarantee: Guarantee) -> str:
    rows = "training" if guarantee.basis == "training" else "tested"
    seen = f"{about} is {shown(claim.estimate)} {_CASES[guarantee.unit].format(rows)}"
    if claim.bound is None:
        return f"{seen}."
    limit = f"{'at least' if shown is percent_left else 'at most'} {shown(claim.bound, up=True)}"
    new = "others of that period" if guarantee.period else "new ones"
    return f"{seen}, and {limit} on {new} {_confidence(guarantee)}."


def _claims(guarantee: Guarantee, target: Target, goal: Goal, whole: bool) -> list[str]:
    if guarantee.estimate is None:
        return []
    main, measure = Bounded(guarantee.estimate, guarantee.bound), guarantee.measure
    said = []
    if period := guarantee.period:
        said.append(f"The tested rows are from {period.first} to {period.last} ({period.column}).")
    if measure == "error":
        said.append(_claim("The error rate", main, percent, guarantee))
    elif measure == "cost":
        said.append(_claim("Cost per row", main, figure, guarantee))
    elif measure == "band":
        about = f"The distance that covers {percent(guarantee.coverage or 0, 12)} of errors"
        said.append(_claim(about, main, figure, guarantee))
        said.append(
            f"The root mean square error is about {figure(guarantee.root_mean_square or 0)}."
        )
    else:
        said.append(_rate_claim(measure, main, guarantee, target))
    if guarantee.max_loss is not None and (goal.max_loss or guarantee.bound is not None):
        where = "every figure" if goal.max_loss else "the bound"
        said.append(f"In {where}, a loss above {exact(guarantee.max_loss)} counts as that much.")
    hidden = {measure}
    if not whole:
        hidden.add("false_accept" if measure == "bad_rate" else "bad_rate")
    others = (item for item in guarantee.rates.items() if item[0] not in hidden)
    return said + [_rate_claim(name, rate, guarantee, target) for name, rate in others]


def _rate_claim(measure: Capped, rate: Bounded, guarantee: Guarantee, target: Target) -> str:
    shown = percent_left if is_floor(measure, target) else percent
    return _claim(subject(measure, target), rate, shown, guarantee)


def _verdict(guarantee: Guarantee, verdict: Verdict, target: Target, goal: Goal) -> list[str]:
    if not target.labels:
        mean = figure(goal.trivial, 4)
        trivial = f"Always answering {mean} is closer on {percent(verdict.trivial_loss)} of rows"
        better = "is closer more often"
    else:
        label = target.labels[int(goal.trivial)].text
        always = wording(target).always[bool(goal.trivial)]
        trivial, better = f"{always} costs {figure(verdict.trivial_loss)}", "costs less"
        if guarantee.measure == "error":
            trivial = f"Always answering {label} errs on {percent(verdict.trivial_loss)}"
            better = "errs less"
    if verdict.proven:
        return [f"{trivial}; that this rule {better} is proven {_confidence(guarantee)}."]
    unproven = f"{trivial}; that this rule {better} is not proven."
    tested = f"{guarantee.rows:,} tested {guarantee.unit}s"
    if guarantee.method == "chernoff":
        return [unproven]
    if verdict.rows_needed is None:
        return [unproven, "More rows that went like these would not prove it either."]
    if verdict.difference.estimate >= 0:
        return [
            unproven,
            f"{tested} are too few: even a perfect rule needs about {verdict.rows_needed:,}.",
        ]
    return [unproven, f"{tested} are too few: about {verdict.rows_needed:,} would do."]


def _assumptions(guarantee: Guarantee) -> list[str]:
    unit = guarantee.unit
    cases = "subjects" if unit == "pair" else f"{unit}s"
    said = [f"Each claim assumes that new {cases} are independent and come from the same source."]
    if guarantee.period:
        said = [f"Each claim assumes that {cases} are independent. None covers a later change."]
    if unit == "pair":
        said.append(
            f"Each of the {guarantee.rows:,} pairs counts once. Shared subjects widen the bound."
        )
    elif unit != "row":
        said.append(f"Each {unit} counts once, and the bound rests on {guarantee.rows:,} of them.")
    return said
