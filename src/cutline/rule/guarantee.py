"""What is claimed about a rule on new rows, and the counts that the claim rests on."""

from collections.abc import Callable
from typing import Annotated, Literal, get_args

import msgspec
from msgspec.structs import replace

from cutline import notebook
from cutline.figures import figure, or_dash, percent

Share = Annotated[float, msgspec.Meta(gt=0, lt=1)]
Count = Annotated[int, msgspec.Meta(ge=0)]
Capped = Literal["false_accept", "false_reject", "bad_rate"]
Measure = Literal["error", "cost", "false_accept", "false_reject", "bad_rate", "band"]
UnitName = Literal["row", "group", "pair", "distinct row"]
Basis = Literal["holdout", "test", "fresh", "training"]


class Bounded(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    estimate: float
    bound: float | None


class Verdict(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The rule against the trivial one, which gives every row the same answer."""

    trivial_loss: float
    """Its mean loss; in regression, the share of rows on which it comes closer than the rule."""
    difference: Bounded
    """The rule's loss less the trivial rule's. A bound below 0 proves the rule better."""
    proven: bool
    rows_needed: Count | None = None
    """Where unproven: about how many tested rows would do, if they went like these."""


class Doubt(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A guess that tested rows belong together, which widened the claims or withheld them."""

    kind: Literal["copies", "key", "pairs", "trained key", "absent key"]
    columns: tuple[str, ...] = ()


class Segment(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The guarantee's measure on the rows that have one value in a column."""

    value: str
    rows: Count
    estimate: float | None
    bound: float | None
    """The bounds of all segments hold together."""
    accepted: float | None = None
    """With two classes, the share of its rows that were accepted."""


class Period(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """When the tested rows are from."""

    column: str
    first: str
    last: str


class Guarantee(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """With chance `confidence`, the `measure` on new rows of the same source is within `bound`."""

    measure: Measure
    estimate: float | None
    """The measure on the tested rows."""
    bound: float | None
    """None where no valid bound exists; `no_bound_because` then says why."""
    confidence: Share
    rows: Count
    """The independent cases behind the bound: rows or groups. Under a cap, those that it counts."""
    method: str
    basis: Basis
    tested: Count
    """All labelled rows that were tested."""
    unit: UnitName = "row"
    tries: Count = 1
    counts: tuple[tuple[Count, ...], ...] = ()
    """counts[i][j] tested rows of label i were given label j."""
    no_bound_because: str | None = None
    coverage: Share | None = None
    root_mean_square: float | None = None
    false_reject: Bounded | None = None
    verdict: Verdict | None = None
    contradicts_stored: bool | None = None
    """From `certify`: whether the fresh rows prove the rule's stored bound wrong for them."""
    doubt: Doubt | None = None
    false_accept: Bounded | None = None
    bad_rate: Bounded | None = None
    """With two classes, the share of accepted rows that are bad. None if none was accepted."""
    interval: Bounded | None = None
    """In regression, the half-width of a row's own interval where its `Widths` are 1."""
    max_loss: float | None = None
    """With costs in money, a loss above this counts as this."""
    period: Period | None = None
    by: str | None = None
    segments: list[Segment] = []  # msgspec copies it.

    @property
    def rates(self) -> dict[Capped, Bounded]:
        """The rates that are claimed beside the measure, by their names."""
        return {name: rate for name in get_args(Capped) if (rate := getattr(self, name))}

    def _repr_html_(self) -> str:
        return _as_html(self)

    def withheld(self, because: str | None) -> "Guarantee":
        """The same estimates, with no bound and no verdict."""
        rates: dict[str, Bounded] = {
            name: Bounded(rate.estimate, None) for name, rate in self.rates.items()
        }
        return replace(
            self,
            bound=None,
            method="none",
            no_bound_because=because,
            verdict=None,
            interval=self.interval and Bounded(self.interval.estimate, None),
            segments=[replace(segment, bound=None) for segment in self.segments],
            **rates,
        )


def _as_html(guarantee: Guarantee) -> str:
    """The claims as a table for a notebook.

    A guarantee alone knows no labels, so it cannot use the sentences of `words/`.
    """

    def row(name: str, claim: Guarantee | Bounded | Segment, way: Callable[..., str]) -> list[str]:
        figures = or_dash(claim.estimate, way), or_dash(claim.bound, way, up=True)
        return [name.replace("_", " "), *figures]

    measure = guarantee.measure
    shown = figure if measure in ("cost", "band") else percent
    table = [["", "on the tested rows", "at most, on new ones"], row(measure, guarantee, shown)]
    table += [row(name, rate, percent) for name, rate in guarantee.rates.items() if name != measure]
    table += [row(f"{guarantee.by} = {own.value}", own, shown) for own in guarantee.segments]
    if guarantee.bound is None:
        said = [f"There is no bound: {guarantee.no_bound_because}."]
    else:
        confidence = percent(guarantee.confidence, 12)
        said = [f"It rests on {guarantee.rows:,} {guarantee.unit}s, at {confidence} confidence."]
        if guarantee.method == "approximate":
            said.append("It is approximate, and not proven.")
    if guarantee.contradicts_stored:
        said.append("These rows contradict the stored guarantee.")
    return notebook.shown("Guarantee", notebook.table(table), notebook.paragraphs(said))
