"""cutline lecture"""

import re
from typing import Annotated

from cyclopts import Parameter

from cutline.cli.shared import Json, Output, print_json, print_text
from cutline.lectures import LECTURES, lecture
from cutline.output import check_outputs
from cutline.progress import notes


def run(
    name: str | None = None,
    /,
    *,
    output: Output = None,
    json: Json = False,
    seed: int = 0,
    runs: int | None = None,
    points: int | None = None,
    mu: str | None = None,
    epsilon: str | None = None,
    coins: int | None = None,
    noise: str | None = None,
    degree: int | None = None,
    updates: int | None = None,
    data: str | None = None,
    test: str | None = None,
    digits: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
) -> None:
    """Run one of the course's experiments, and print its numbers beside the theory.

    Parameters
    ----------
    name
        The experiment. Leave it out for a list.
    output
        Draw its figure in this .png, .svg or .pdf file. `perceptron` also draws a .gif.
    seed
        Decides every random choice.
    runs
        How many repetitions to average over.
    points
        The size of each sample: points, marbles, or flips of a coin.
    mu
        bin: the bin's share of red.
    epsilon
        bin: how far a sample may stray.
    coins
        coins: how many there are.
    noise
        transform, complexity: the share of labels that are flipped.
    degree
        complexity: the highest degree.
    updates
        pocket: how many updates to make.
    data
        pocket: a USPS file, with a digit and then its pixels or two features on each line.
    test
        pocket: another such file, for E_out.
    digits
        pocket: the two digits to tell apart.
    """
    if name is None:
        listed = "\n".join(f"{name:<12}{summary}" for name, summary in LECTURES.items())
        return print_json(LECTURES) if json else print_text(listed)
    check_outputs([output], [data, test])
    pair = [int(digit) for digit in re.findall("[0-9]+", " ".join(digits))] if digits else None
    sizes = {"runs": runs, "points": points, "mu": mu, "epsilon": epsilon, "coins": coins}
    sizes |= {"noise": noise, "degree": degree, "updates": updates, "data": data, "test": test}
    lesson = lecture(
        name, seed=seed, **{k: v for k, v in {**sizes, "digits": pair}.items() if v is not None}
    )
    if output:
        lesson.save(output)
    elif not json:
        notes.info("Add -o %s.png to draw the figure.", name)
    return print_json(lesson.numbers) if json else print_text(lesson)
