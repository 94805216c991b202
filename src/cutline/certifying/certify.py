"""`cutline.certify`: a new guarantee for a finished rule."""

import os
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
from cutline.rule.guarantee import Guarantee
from cutline.rule.record import Record
from cutline.rule.training import Fingerprint
from cutline.tables.options import ReadOptions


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
    level = (
        rule.guarantee.confidence if confidence is None else parse_rate(confidence, "--confidence")
    )
    claimant = Claimant(rule.target, rule.goal, level, whole(tries, "--tries", 1), "fresh")
    training, tested = rule.training, _tested_rows(rule)
    trust = Trust(
        group or training.group,
        keep_copies or training.keep_copies,
        independent or training.independent,
    )
    trained = replace(training.fingerprint, rows=training.rows.train)
    seen = Seen(trained, [rows for rows in tested if rows.spent], training.keys)
    stated = Split(1.0, training.seed, Unit.of_group(trust.group))
    fresh = fresh_rows(
        table, ReadOptions(**reading), rule.columns, rule.target, stated, trust, seen
    )
    evidence = Evidence.gathered(claimant, fresh.table, rule.formula, fresh.splits)
    guarantee = evidence.guarantee()
    if output is not None:
        training = replace(training, tested=(*tested, fresh.fingerprint))
        parts = rule.target, rule.goal, guarantee, rule.columns, rule.formula
        save(Record.sealed(*parts, training), output)
    return replace(guarantee, contradicts_stored=evidence.contradicts(rule.guarantee.bound))


def _tested_rows(rule: Record) -> list[Fingerprint]:
    """Whoever edited a rule had seen how it did on these rows, so they can test it no more."""
    return [replace(rows, spent=rows.spent or rule.edited) for rows in rule.training.tested]
