"""`cutline.certify`: a new guarantee for a finished rule."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from cutline.arguments import Rate, parse_rate, whole
from cutline.certifying.claims import Claimant
from cutline.certifying.doubts import Evidence
from cutline.certifying.fresh import Seen, Trust, fresh_rows
from cutline.certifying.split import Split, Unit
from cutline.errors import CutlineError
from cutline.output import check_outputs
from cutline.rule.file import save
from cutline.rule.formula import Formula
from cutline.rule.goal import Goal
from cutline.rule.guarantee import Guarantee
from cutline.rule.record import Record
from cutline.rule.training import Fingerprint
from cutline.tables.options import ReadOptions


@dataclass(frozen=True)
class Terms:
    """How a saved rule is tested.

    Parameters
    ----------
    confidence
        The chance that each claim holds (default: the rule's).
    tries
        How many rules these rows are used to choose among.
    group
        A column that names rows which belong together (default: the rule's).
    keep_copies
        Treat identical rows as separate cases.
    independent
        Rows (or groups) are independent, whatever values they share.
    """

    confidence: str | float | None = None
    tries: int = 1
    group: str | None = None
    keep_copies: bool = False
    independent: bool = False


def certify(
    rule: Record,
    table: Any,
    *,
    output: str | os.PathLike[str] | None = None,
    confidence: Rate | None = None,
    tries: int = 1,
    group: str | None = None,
    keep_copies: bool = False,
    independent: bool = False,
    **reading: Any,
) -> Guarantee:
    """A new guarantee for `rule` from fresh labelled rows. The rule is unchanged.

    The rule is saved with that guarantee at `output`. `confidence`, `group`, `keep_copies` and
    `independent` default to the rule's own. `tries` is the number of rules that these rows have
    been, or will be, used to choose among.
    """
    if not isinstance(rule, Record):
        raise CutlineError("certify needs a Rule. Get one from cutline.load or cutline.fit.")
    check_outputs([output], [table])
    terms, tested = Terms(confidence, tries, group, keep_copies, independent), _tested_rows(rule)
    evidence, rows = fresh_evidence(rule, rule.goal, rule.formula, tested, table, terms, reading)
    guarantee = evidence.guarantee()
    if output is not None:
        training = replace(rule.training, tested=(*tested, rows))
        parts = rule.target, rule.goal, guarantee, rule.columns, rule.trusted_formula
        save(Record.sealed(*parts, training), output)
    return replace(guarantee, contradicts_stored=evidence.contradicts(rule.guarantee.bound))


def fresh_evidence(
    rule: Record,
    goal: Goal,
    formula: Formula,
    tested: Sequence[Fingerprint],
    table: Any,
    terms: Terms,
    reading: Mapping[str, Any],
) -> tuple[Evidence, Fingerprint]:
    """What the formula does on rows that the rule has not seen, and their fingerprint."""
    given, training = terms.confidence, rule.training
    level = rule.guarantee.confidence if given is None else parse_rate(given, "--confidence")
    claimant = Claimant(rule.target, goal, level, whole(terms.tries, "--tries", 1), "fresh")
    trust = Trust(
        terms.group or training.group,
        terms.keep_copies or training.keep_copies,
        terms.independent or training.independent,
    )
    trained = replace(training.fingerprint, rows=training.rows.train)
    seen = Seen(trained, [rows for rows in tested if rows.spent], training.keys)
    stated = Split(1.0, training.seed, Unit.of_group(trust.group))
    fresh = fresh_rows(
        table, ReadOptions(**reading), rule.columns, rule.target, stated, trust, seen
    )
    return Evidence.gathered(claimant, fresh.table, formula, fresh.splits), fresh.fingerprint


def _tested_rows(rule: Record) -> list[Fingerprint]:
    """Whoever edited a rule had seen how it did on these rows, so they can test it no more."""
    return [replace(rows, spent=rows.spent or rule.edited) for rows in rule.training.tested]
