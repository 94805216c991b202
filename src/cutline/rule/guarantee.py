"""What is claimed about a rule on new rows, and the counts that the claim rests on."""

from typing import Annotated, Literal

import msgspec

Share = Annotated[float, msgspec.Meta(gt=0, lt=1)]
Count = Annotated[int, msgspec.Meta(ge=0)]
Measure = Literal["error", "cost", "false_accept", "band"]
UnitName = Literal["row", "group", "distinct row"]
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


class Guarantee(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """With chance `confidence`, the `measure` on new rows of the same source is within `bound`."""

    measure: Measure
    estimate: float | None
    """The measure on the tested rows."""
    bound: float | None
    """None where no valid bound exists; `no_bound_because` then says why."""
    confidence: Share
    rows: Count
    """The independent cases behind the bound: rows or groups, and under a cap only bad ones."""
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

    def withheld(self, because: str | None) -> "Guarantee":
        """The same estimates, with no bound and no verdict."""
        rejects = self.false_reject and Bounded(self.false_reject.estimate, None)
        return msgspec.structs.replace(
            self,
            bound=None,
            method="none",
            no_bound_because=because,
            false_reject=rejects,
            verdict=None,
        )
