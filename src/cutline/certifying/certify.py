"""A new guarantee for a finished rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from cutline.arguments import as_list, one_column, parse_rate, whole
from cutline.certifying.claims import Claimant
from cutline.certifying.evidence import Evidence
from cutline.certifying.fresh import Layout, Seen, Trust, fresh_rows
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Guarantee
from cutline.rule.record import Record
from cutline.rule.training import Fingerprint
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column
from cutline.tables.options import ReadOptions


@dataclass(frozen=True, kw_only=True)
class GuaranteeOptions:
    """How a rule is tested.

    Parameters
    ----------
    confidence
        The chance that each claim holds (default 0.95, or a saved rule's own).
    tries
        How many rules these rows are used to choose among.
    group
        A column that names rows which belong together, such as one person's. Give two if each row
        compares two subjects.
    approximate
        For pairs of subjects, give the usual interval, which is narrower but not proven.
    by
        Also give results and bounds for each value of this column.
    keep_copies
        Treat identical rows as separate cases.
    independent
        Rows (or groups) are independent, whatever values they share.
    """

    confidence: str | float | None = None
    tries: int = 1
    group: tuple[str, ...] = ()
    approximate: bool = False
    by: str | None = None
    keep_copies: bool = False
    independent: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "by", one_column(self.by, "--by"))

    def level(self, otherwise: float = 0.95) -> float:
        return otherwise if self.confidence is None else parse_rate(self.confidence, "--confidence")

    @property
    def checked_tries(self) -> int:
        return whole(self.tries, "--tries", 1)


@dataclass(frozen=True)
class Tested:
    """A rule, with what its report is drawn from."""

    rule: Record
    evidence: Evidence
    sample: Chunk | None = None
    """Of the training rows, where they are at hand."""
    contradicts_stored: bool | None = None

    @property
    def guarantee(self) -> Guarantee:
        """The rule's, and whether its rows contradict the one that it had before."""
        return replace(self.rule.guarantee, contradicts_stored=self.contradicts_stored)


def certify_rule(
    rule: Record, table: Any, testing: GuaranteeOptions, read_options: ReadOptions
) -> Tested:
    """The rule with a guarantee from these rows, which says if they contradict the stored one."""
    # Whoever edited a rule had seen how it did on its tested rows, so they can test it no more.
    tested = [replace(rows, spent=rows.spent or rule.edited) for rows in rule.training.tested]
    evidence, rows = fresh_evidence(
        rule, rule.goal, rule.columns, tested, table, testing, read_options
    )
    new = resealed(rule, evidence, rule.columns, (*tested, rows))
    return Tested(new, evidence, contradicts_stored=evidence.contradicts(rule.guarantee.bound))


def fresh_evidence(
    rule: Record,
    goal: Goal,
    columns: Sequence[Column],
    tested: Sequence[Fingerprint],
    table: Any,
    testing: GuaranteeOptions,
    read_options: ReadOptions,
    pool: bool = True,
) -> tuple[Evidence, Fingerprint]:
    """What the rule's formula does on rows that it has not seen, and their fingerprint."""
    training = rule.training
    level, tries = testing.level(rule.guarantee.confidence), testing.checked_tries
    trust = Trust(
        tuple(as_list(testing.group)) or training.groups,
        testing.keep_copies or training.keep_copies,
        testing.independent or training.independent,
    )
    trained = replace(training.fingerprint, rows=training.rows.train)
    seen = Seen(trained, [rows for rows in tested if rows.spent], training.keys)
    layout = Layout(rule.target, columns, goal, training.time, testing.by, training.by)
    fresh = fresh_rows(table, read_options, layout, training.seed, trust, seen)
    claimant = Claimant(rule.target, goal, level, tries, "fresh", fresh.scope, testing.approximate)
    evidence = Evidence.gathered(claimant, fresh.table, rule.trusted_formula, fresh.splits, pool)
    return evidence, fresh.fingerprint


def resealed(
    rule: Record, evidence: Evidence, columns: tuple[Column, ...], tested: tuple[Fingerprint, ...]
) -> Record:
    """The rule with this evidence's goal, formula and guarantee."""
    goal, guarantee = evidence.claimant.goal, evidence.guarantee()
    training = replace(rule.trusted_training, tested=tested)
    return rule.sealed(rule.target, goal, guarantee, columns, evidence.formula, training)
