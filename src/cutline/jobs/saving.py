"""Write a rule and its report, both or neither."""

import os
from collections.abc import Callable
from contextlib import ExitStack

from cutline.certifying.certify import Tested
from cutline.output import replacing
from cutline.rule.file import to_json

PathLike = str | os.PathLike[str]


def save(
    tested: Tested, output: PathLike | None, report: PathLike | None, command: Callable[[], str]
) -> None:
    contents = [] if output is None else [(output, to_json(tested.rule))]
    if report is not None:
        from cutline.report.page import page  # Matplotlib takes long to import.

        contents.append((report, page(tested, command()).encode()))
    with ExitStack() as drafts:
        for path, content in contents:
            file = drafts.enter_context(replacing(path))
            file.write(content)
            file.flush()
