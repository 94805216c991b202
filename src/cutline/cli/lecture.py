"""cutline lecture"""

import re

from cutline.cli.flags import flags, merged
from cutline.cli.shared import Json, Output, print_json, print_text
from cutline.lectures import LECTURES, Sizes, lecture
from cutline.output import check_outputs
from cutline.progress import notes

_Sizes = flags(Sizes, "Sizes", 1, consume_multiple=True)


def run(
    name: str | None = None,
    /,
    *,
    output: Output = None,
    slide: str | None = None,
    json: Json = False,
    seed: int = 0,
    sizes: _Sizes = None,  # type: ignore[valid-type]
) -> None:
    """Run one of the course's experiments, and print its numbers beside the theory.

    Parameters
    ----------
    name
        The experiment. Leave it out for a list.
    output
        Draw its first slide in this .png or .svg file, or every slide in a .pdf. `perceptron` also
        draws a .gif.
    slide
        Draw only the slide of this name. Each lecture lists its own when it runs.
    seed
        Decides every random choice.
    """
    if name is None:
        listed = "\n".join(f"{name:<15}{summary}" for name, summary in LECTURES.items())
        return print_json(LECTURES) if json else print_text(listed)
    typed = merged(sizes)
    check_outputs([output], [typed.get("data"), typed.get("test")])
    if "digits" in typed:
        typed["digits"] = [int(digit) for digit in re.findall("[0-9]+", " ".join(typed["digits"]))]
    lesson = lecture(name, slide=slide, seed=seed, **typed)
    if output:
        lesson.save(output)
    elif not json:
        notes.info("Add -o %s.png to draw the figure.", name)
    if len(lesson.slides) > 1 and not json:
        notes.info("Slides: %s. --slide picks one, and a .pdf holds all.", ", ".join(lesson.slides))
    return print_json(lesson.numbers) if json else print_text(lesson)
