"""Dispatch to a command, and turn bad input into one message and exit status 2."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from cutline.errors import CutlineError, as_a_command
from cutline.figures import visible
from cutline.progress import notes, show_bars
from cutline.version import __version__

_COMMANDS = {
    "fit": "Learn a rule from a table, and certify it.",
    "predict": "Apply a rule to new rows.",
    "show": "Print a whole rule and its guarantee.",
    "export": "Write a rule as SQL, Python, PMML or a workbook.",
    "certify": "Get a new guarantee for a rule from fresh labelled rows.",
    "cutoff": "Move a rule's cut-off, and certify it on fresh labelled rows.",
    "threshold": "Find a guaranteed cut-off for any model's scores.",
    "monitor": "Say whether a rule is still working on the rows seen since.",
    "plan": "Work out how many test rows a claim needs.",
    "lecture": "Run one of the course's experiments.",
}


def _app() -> App:
    app = App(
        name="cutline",
        help="Learn a small linear rule that people can read, with a guarantee on new data.",
        version=__version__,
        default_parameter=Parameter(negative=(), allow_leading_hyphen=False),
    )
    for order, (name, summary) in enumerate(_COMMANDS.items()):
        app.command(f"cutline.cli.{name}:run", name=name, help=summary, sort_key=order)
    return app


class _ToStderr(logging.Handler):
    """It looks the stream up each time, since a progress bar stands in for it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        print(visible(self.format(record)), file=sys.stderr)


def _fail(message: str) -> NoReturn:
    print(f"cutline: {visible(message)}", file=sys.stderr)
    sys.exit(2)


def _leave(number: int, _: object) -> NoReturn:
    """Exit as on Ctrl-C, so that a half-written output is removed."""
    sys.exit(128 + number)


def start() -> None:
    """The entry point of a process of our own, where collecting garbage mostly wastes time.

    Imports make most of the objects, and they live to the end.
    """
    gc.set_threshold(200_000)
    # Only the moment matters to us, and Polars would refuse a zone that is an offset, as +05:30 is.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    for name in {"SIGTERM", "SIGHUP"}.intersection(signal.Signals.__members__):
        if signal.getsignal(signal.Signals[name]) == signal.SIG_DFL:
            signal.signal(signal.Signals[name], _leave)
    try:
        main()
    finally:
        gc.freeze()


@as_a_command()
def main(arguments: Sequence[str] | None = None) -> None:
    to_stderr = _ToStderr()
    notes.addHandler(to_stderr)
    notes.setLevel(logging.INFO)
    show_bars(sys.stderr.isatty())
    status = 0
    try:
        status = _app()(
            arguments, exit_on_error=False, print_error=False, result_action="return_value"
        )
        sys.stdout.flush()
    except (CutlineError, CycloptsError) as error:
        _fail(str(error))
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error}.")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        notes.removeHandler(to_stderr)
    if status:
        sys.exit(status)
