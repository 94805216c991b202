"""cutline certify"""

from cutline.cli.flags import Guarantee, Reading, merged
from cutline.cli.shared import Data, Json, Output, Report, RuleFile, print_json, print_text
from cutline.front import load
from cutline.jobs.certify import certify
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
    terms: Guarantee = None,
    reading: Reading = None,
) -> None:
    """Get a new guarantee for a saved rule from fresh labelled rows. The rule is unchanged.

    Parameters
    ----------
    output
        Also save the rule, with its new guarantee, in this file.
    """
    check_outputs([output, report], [rule])
    loaded = load(rule)
    guarantee = certify(loaded, data, output=output, report=report, **merged(terms, reading))
    if json:
        print_json({"guarantee": guarantee})
    else:
        print_text(guarantee_text(guarantee, loaded.target, loaded.goal))
