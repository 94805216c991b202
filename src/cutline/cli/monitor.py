"""cutline monitor"""

from cutline.cli.flags import Reading, flags, merged
from cutline.cli.shared import Data, Json, Report, RuleFile, print_json, print_text
from cutline.front import load
from cutline.jobs.monitor import monitor
from cutline.monitoring.reading import MonitorOptions
from cutline.output import check_outputs

_ALARM = 3
_Dividing = flags(MonitorOptions, "Periods, groups and segments", 1)


def run(
    rule: RuleFile,
    data: Data,
    /,
    *,
    report: Report = None,
    json: Json = False,
    dividing: _Dividing = None,  # type: ignore[valid-type]
    reading: Reading = None,
) -> int:
    """Say whether a rule is still working on the rows seen since. Exit with status 3 if not.

    Labels are optional. Run it as often as you like, on all the rows so far.
    """
    check_outputs([report], [rule])
    result = monitor(load(rule), data, report=report, **merged(dividing, reading))
    if json:
        print_json(result.as_json())
    else:
        print_text(result)
    return _ALARM if result.alarm else 0
