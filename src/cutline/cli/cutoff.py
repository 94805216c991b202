"""cutline cutoff"""

from cutline.certifying.cutoff import PlaceOptions
from cutline.cli.flags import Caps, Costs, Guarantee, Reading, flags, merged
from cutline.cli.shared import Data, Json, Output, Report, RuleFile, print_json, print_text
from cutline.cli.summary import with_figures
from cutline.front import load
from cutline.jobs.certify import run_cutoff
from cutline.output import check_outputs

_Place = flags(PlaceOptions, "Where the cut-off goes", 1)


def run(
    rule: RuleFile,
    data: Data,
    /,
    *,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    place: _Place = None,  # type: ignore[valid-type]
    costs: Costs = None,
    caps: Caps = None,
    testing: Guarantee = None,
    reading: Reading = None,
) -> None:
    """Move a saved rule's cut-off, and certify it on fresh labelled rows.

    Parameters
    ----------
    output
        Save the new rule in this file.
    """
    check_outputs([output, report], [rule])
    typed = merged(place, costs, caps, testing, reading)
    tested = run_cutoff(load(rule), data, output, report, typed)
    if json:
        print_json(with_figures({"threshold": tested.rule.stated_threshold}, tested))
    else:
        print_text(tested.rule)
