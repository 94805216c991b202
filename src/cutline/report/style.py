"""One look for every figure, in which users' text stays text."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from cutline.report.colours import BLUE, GOLD, GREEN, GREY, RED

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=[BLUE, RED, GREEN, GOLD, GREY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
    "svg.fonttype": "none",  # The reader's own fonts then cover every script.
    "svg.hashsalt": "cutline",
    "text.parse_math": False,
    "axes.formatter.use_mathtext": False,
}


@contextmanager
def styled(font_size: float) -> Iterator[None]:
    with matplotlib.rc_context(_STYLE | {"font.size": font_size}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def as_svg(figure: Figure) -> bytes:
    drawn = io.BytesIO()
    figure.savefig(
        drawn, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return drawn.getvalue()
