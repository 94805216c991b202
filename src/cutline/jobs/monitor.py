"""`cutline.monitor`: is a rule still working?"""

from typing import Any

from cutline import notebook
from cutline.front import Rule, checked_rule
from cutline.keywords import picked, takes
from cutline.monitoring.findings import Findings
from cutline.monitoring.reading import MonitorOptions, count_rows
from cutline.monitoring.result import Monitoring
from cutline.output import PathLike, check_outputs, replacing
from cutline.report.command import command_line
from cutline.tables.options import ReadOptions


class Monitored(Monitoring):
    """The result, which can also show itself in a notebook."""

    def _repr_html_(self) -> str:
        from cutline.report.page import trend_pictures  # Matplotlib takes long to import.

        return notebook.shown(
            "Alarm" if self.alarm else "No alarm",
            notebook.paragraphs(self.alarms),
            *(notebook.picture(*own) for own in trend_pictures(self)),
            *map(notebook.table, self.tables.values()),
            notebook.paragraphs(self.notes),
        )


@takes(MonitorOptions, ReadOptions)
def monitor(rule: Rule, table: Any, *, report: PathLike | None = None, **flags: Any) -> Monitoring:
    """Compare the rows seen since `rule` was made with its training rows and its guarantee.

    Labels are optional, and may be known for some rows only. Run it as often as you like on all the
    rows so far: that does not raise the chance of a false alarm. A page is written at `report`.
    """
    options = picked(MonitorOptions, flags), picked(ReadOptions, flags)
    check_outputs([report], [table])
    result = Monitored.of(Findings(*count_rows(checked_rule(rule, "monitor"), table, *options)))
    if report is not None:
        from cutline.report.page import monitor_page  # Matplotlib takes long to import.

        page = monitor_page(result, command_line("monitor", ["RULE", table], {}, *options))
        with replacing(report) as file:
            file.write(page.encode())
    return result
