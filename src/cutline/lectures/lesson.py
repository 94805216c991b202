"""What an experiment gives back."""

import io
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline import notebook
from cutline.errors import CutlineError
from cutline.figures import figure
from cutline.lectures.drawing import heading, slide_style
from cutline.output import replacing
from cutline.words.screen import aligned

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SLIDE_INCHES = 12.8, 7.2
_MILLISECONDS_PER_FRAME, _LAST_FRAME_HELD, _FRAME_DPI = 700, 4, 75

Slides = Mapping[str, Callable[[Any, Any], None]]
"""By name, functions that draw what an experiment found on a figure. The first is the main one."""


@dataclass(frozen=True)
class Result:
    """A number, under `key` in JSON, and beside what theory says of it on the screen."""

    key: str
    name: str
    value: float | list[float]
    theory: str = ""
    parts: Mapping[str, str] = field(default_factory=dict)
    """For a list that takes a line per value: each value's name, and its theory."""
    width: int = 0
    """Of each value on the screen, so that several lists line up."""

    @property
    def lines(self) -> list[list[str]]:
        values = [figure(value).ljust(self.width) for value in np.atleast_1d(self.value)]
        if not self.parts:
            return [[self.name, "  ".join(values), self.theory]]
        named = zip(self.parts.items(), values, strict=True)
        own = [[f"  {name}", value, theory] for (name, theory), value in named]
        return [[self.name, "", self.theory], *own]


@dataclass
class Lesson:
    title: str
    results: Sequence[Result]
    slides: Slides
    found: Any = None
    """What the slides draw."""
    animate: Callable[[Any, Any], Iterator[None]] | None = None
    """Like a slide, but redraws the figure before each of its yields."""
    glossary: Sequence[Sequence[str]] = ()
    """The screen of a lecture that has no numbers."""
    _drawn: dict[str, "Figure"] = field(default_factory=dict, init=False)

    @property
    def numbers(self) -> dict[str, Any]:
        return {result.key: np.asarray(result.value).tolist() for result in self.results}

    @property
    def figure(self) -> "Figure":
        """The first slide."""
        return self._slide(next(iter(self.slides)))

    @property
    def figures(self) -> dict[str, "Figure"]:
        """Every slide, by name."""
        return {name: self._slide(name) for name in self.slides}

    def _slide(self, name: str) -> "Figure":
        if name not in self._drawn:
            with slide_style():
                slide = self._blank()
                self.slides[name](self.found, slide)
            self._drawn[name] = slide
        return self._drawn[name]

    def _blank(self) -> "Figure":
        from matplotlib.figure import Figure

        slide = Figure(figsize=_SLIDE_INCHES)
        heading(slide, self.title)
        return slide

    def save(self, path: str | os.PathLike[str]) -> None:
        """In the format that the name's ending gives. A PDF has every slide, others the first."""
        kind, content = Path(path).suffix.lower().removeprefix(".") or "png", io.BytesIO()
        with slide_style():
            if kind == "gif" and self.animate:
                slide = self._blank()
                _write_gif(slide, self.animate(self.found, slide), content)
            elif kind == "pdf":
                _write_pages(list(self.figures.values()), content)
            elif kind in ("png", "svg", "jpg", "jpeg", "eps", "webp"):
                self.figure.savefig(content, format=kind)
            else:
                raise CutlineError(f"Cannot draw this lecture as .{kind}. Use .png, .svg or .pdf.")
        with replacing(path) as file:
            file.write(content.getvalue())

    @property
    def _table(self) -> list[list[str]]:
        lines = [line for result in self.results for line in result.lines]
        if not lines:
            return list(map(list, self.glossary))
        # `aligned` lets long lists overflow their column. Where all do, the heading must too.
        found = "found".ljust(min(len(values) for _, values, _ in lines))
        return [["", found, "theory"], *lines]

    def __str__(self) -> str:
        return "\n".join([self.title, *aligned(self._table, 3)])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        pictures = []
        for name, slide in self.figures.items():
            with slide_style():
                slide.savefig(content := io.BytesIO(), format="png")
            address = notebook.address(content.getvalue(), "png")
            pictures.append(notebook.picture(f"{self.title}: {name}", address))
        return notebook.shown(self.title, notebook.table(self._table, 3), *pictures)


def _write_pages(slides: Sequence["Figure"], file: io.BytesIO) -> None:
    from matplotlib.backends.backend_pdf import PdfPages

    with PdfPages(file) as pages:
        for slide in slides:
            pages.savefig(slide)


def _write_gif(slide: "Figure", redrawn: Iterator[None], file: io.BytesIO) -> None:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    slide.set_dpi(_FRAME_DPI)
    canvas, frames = FigureCanvasAgg(slide), []
    for _ in redrawn:
        pixels, size = canvas.print_to_buffer()
        frames.append(Image.frombytes("RGBA", size, pixels).convert("RGB"))
        slide.set_layout_engine("none")  # The panels then stay still from frame to frame.
    durations = [_MILLISECONDS_PER_FRAME] * len(frames)
    durations[-1] *= _LAST_FRAME_HELD
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
