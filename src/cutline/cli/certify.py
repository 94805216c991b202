"""cutline certify"""

from cutline.cli.flags import Guarantee, Reading, merged
from cutline.cli.shared import Data, Json, Output, Report, RuleFile, print_json, print_text
from cutline.cli.summary import with_figures
from cutline.front import load
from cutline.jobs.certify import run_certify
from cutline.output import check_outputs
from cutline.words.screen import guarantee_text


def run(
    rule: RuleFile,
    data: Data,
    /,
    *,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    testing: Guarantee = None,
    reading: Reading = None,
) -> None:
    """Get a new guarantee for a saved rule from fresh labelled rows. The rule is unchanged.

    Parameters
    ----------
    output
        Also save the rule, with its new guarantee, in this file.
    """
    check_outputs([output, report], [rule])
    tested = run_certify(load(rule), data, output, report, merged(testing, reading))
    if json:
        print_json(with_figures({}, tested))
    else:
        print_text(guarantee_text(tested.guarantee, tested.rule.target, tested.rule.goal))
