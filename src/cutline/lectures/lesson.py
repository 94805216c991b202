"""What an experiment gives back."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline import notebook
from cutline.errors import CutlineError
from cutline.figures import figure
from cutline.output import replacing
from cutline.words.screen import aligned

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SLIDE_INCHES, _FONT_SIZE = (12.8, 7.2), 15
_MILLISECONDS_PER_FRAME, _LAST_FRAME_HELD = 250, 8


@dataclass(frozen=True)
class Result:
    """A number, under `key` in JSON, and beside what theory says of it on the screen."""

    key: str
    name: str
    value: float | list[float]
    theory: str = ""


@dataclass
class Lesson:
    title: str
    results: Sequence[Result]
    draw: Callable[["Figure"], None]
    animate: Callable[["Figure"], Iterator[None]] | None = None
    """Redraws the figure before each of its yields."""

    @property
    def numbers(self) -> dict[str, Any]:
        return {result.key: np.asarray(result.value).tolist() for result in self.results}

    @cached_property
    def figure(self) -> "Figure":
        from matplotlib.figure import Figure

        from cutline.report.style import styled

        with styled(_FONT_SIZE):
            slide = Figure(figsize=_SLIDE_INCHES)
            slide.suptitle(self.title, x=0.01, ha="left", fontweight="bold")
            self.draw(slide)
        return slide

    def save(self, path: str | os.PathLike[str]) -> None:
        """In the format that the name's ending gives: .png, .svg, .pdf and so on."""
        from cutline.report.style import styled

        kind, content = Path(path).suffix.lower().removeprefix(".") or "png", io.BytesIO()
        with styled(_FONT_SIZE):
            if kind == "gif" and self.animate:
                _write_gif(self.animate, content)
            elif kind in ("png", "svg", "pdf", "jpg", "jpeg", "eps", "webp"):
                self.figure.savefig(content, format=kind)
            else:
                raise CutlineError(f"Cannot draw this lecture as .{kind}. Use .png, .svg or .pdf.")
        with replacing(path) as file:
            file.write(content.getvalue())

    @property
    def _table(self) -> list[list[str]]:
        table = [["", "found", "theory"]]
        for result in self.results:
            values = result.value if isinstance(result.value, list) else [result.value]
            table.append([result.name, "  ".join(figure(value) for value in values), result.theory])
        return table

    def __str__(self) -> str:
        return "\n".join([self.title, *aligned(self._table, 3)])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from cutline.report.style import styled

        with styled(_FONT_SIZE):
            self.figure.savefig(content := io.BytesIO(), format="png")
        picture = notebook.picture(self.title, notebook.address(content.getvalue(), "png"))
        return notebook.shown(self.title, notebook.table(self._table, 3), picture)


def _write_gif(animate: Callable[["Figure"], Iterator[None]], file: io.BytesIO) -> None:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from PIL import Image

    canvas, frames = FigureCanvasAgg(Figure(figsize=(6.4, 6.4))), []
    for _ in animate(canvas.figure):
        pixels, size = canvas.print_to_buffer()
        frames.append(Image.frombytes("RGBA", size, pixels).convert("RGB"))
    durations = [_MILLISECONDS_PER_FRAME] * len(frames)
    durations[-1] *= _LAST_FRAME_HELD
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
