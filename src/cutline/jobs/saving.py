"""Write a rule and its report, both or neither."""

from contextlib import ExitStack
from typing import Any

from cutline.certifying.certify import Tested
from cutline.output import PathLike, replacing
from cutline.rule.file import to_json

Flags = dict[str, Any]


def saved(tested: Tested, output: PathLike | None, report: PathLike | None, command: str) -> Tested:
    contents = [] if output is None else [(output, to_json(tested.rule))]
    if report is not None:
        from cutline.report.page import page  # Matplotlib takes long to import.

        contents.append((report, page(tested, command).encode()))
    with ExitStack() as drafts:
        for path, content in contents:
            file = drafts.enter_context(replacing(path))
            file.write(content)
            file.flush()
    return tested
