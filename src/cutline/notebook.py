"""Pieces of HTML for a notebook, in which users' text stays text."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

from cutline.errors import for_the_caller
from cutline.figures import visible

_NO_MATHS = 'class="tex2jax_ignore mathjax_ignore"'
"""Jupyter would otherwise set whatever lies between two dollar signs as mathematics."""


def _text(text: str) -> str:
    return escape(visible(text))


def shown(title: str, *parts: str) -> str:
    return f"<div {_NO_MATHS}><p><strong>{_text(title)}</strong></p>{''.join(parts)}</div>"


def paragraphs(sentences: Iterable[str]) -> str:
    return "".join(f"<p>{_text(for_the_caller(sentence))}</p>" for sentence in sentences)


def table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """The first row is its heading. Text goes to the left, and figures to the right."""

    def line(cells: Sequence[str], tag: str) -> str:
        sides = ("left" if at < text_columns else "right" for at in range(len(cells)))
        own = (
            f'<{tag} style="text-align:{side}">{_text(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(own)}</tr>"

    if not rows:
        return ""
    body = "".join(line(row, "td") for row in rows[1:])
    return f"<table><thead>{line(rows[0], 'th')}</thead><tbody>{body}</tbody></table>"


def address(content: bytes, kind: str) -> str:
    """An image as a `src`."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def picture(name: str, source: str) -> str:
    return f'<img alt="{_text(name)}" src="{source}" style="max-width:100%">'
