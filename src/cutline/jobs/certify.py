"""`cutline.certify` and `cutline.cutoff`: test a saved rule on fresh rows."""

from typing import Any, cast

from cutline.certifying.aims import CapOptions, CostOptions
from cutline.certifying.certify import GuaranteeOptions, Tested, certify_rule
from cutline.certifying.cutoff import Move, PlaceOptions, move_cut_off
from cutline.front import Rule, checked_rule
from cutline.jobs.saving import Flags, saved
from cutline.keywords import picked, takes
from cutline.output import PathLike, check_outputs
from cutline.report.command import command_line
from cutline.rule.guarantee import Guarantee
from cutline.tables.options import ReadOptions


@takes(GuaranteeOptions, ReadOptions)
def certify(
    rule: Rule,
    table: Any,
    *,
    output: PathLike | None = None,
    report: PathLike | None = None,
    **flags: Any,
) -> Guarantee:
    """A new guarantee for `rule` from fresh labelled rows. The rule is unchanged.

    The rule is saved with that guarantee at `output`, and a page about it at `report`. How it is
    tested defaults to how it was tested before.
    """
    return run_certify(rule, table, output, report, flags).guarantee


def run_certify(rule: Rule, table: Any, output: Any, report: Any, flags: Flags) -> Tested:
    options = picked(GuaranteeOptions, flags), picked(ReadOptions, flags)
    check_outputs([output, report], [table])
    tested = certify_rule(checked_rule(rule, "certify"), table, *options)
    return saved(tested, output, report, command_line("certify", ["RULE", table], {}, *options))


@takes(PlaceOptions, CostOptions, CapOptions, GuaranteeOptions, ReadOptions)
def cutoff(
    rule: Rule,
    table: Any,
    *,
    output: PathLike | None = None,
    report: PathLike | None = None,
    **flags: Any,
) -> Rule:
    """A copy of `rule` with another cut-off, certified on the fresh labelled rows of `table`.

    Give one of `at`, `accept_share`, costs and a cap. The new rule is saved at `output`, and a page
    about it at `report`.
    """
    return cast(Rule, run_cutoff(rule, table, output, report, flags).rule)


def run_cutoff(rule: Rule, table: Any, output: Any, report: Any, flags: Flags) -> Tested:
    options = picked(Move, flags), picked(GuaranteeOptions, flags), picked(ReadOptions, flags)
    check_outputs([output, report], [table])
    tested = move_cut_off(checked_rule(rule, "cutoff"), table, *options)
    return saved(tested, output, report, command_line("cutoff", ["RULE", table], {}, *options))
