"""The experiments of *Learning From Data*'s opening lectures: numbers first, then a figure."""

import inspect
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from cutline.arguments import finite, whole
from cutline.errors import CutlineError, flag_of, listing
from cutline.figures import exact
from cutline.keywords import takes

if TYPE_CHECKING:
    from cutline.lectures.lesson import Lesson

LECTURES = {
    "bin": "How far a sample of marbles strays from its bin, beside Hoeffding's bound.",
    "coins": "Why the best of 1,000 coins breaks that bound, and the union bound does not.",
    "perceptron": "Updates until the perceptron separates the points; a GIF of the line moving.",
    "pocket": "Two handwritten digits: the perceptron, pocket, and the proven best line.",
    "regression": "Least squares for a line and a plane, as a classifier, and as a start.",
    "credit": "Credit limits by regression: the weights, the errors, the line and the plane.",
    "pseudoinverse": "Least squares as a projection, and the shortest of equally good weights.",
    "transform": "A circle that no line separates, until its inputs are squared.",
    "costs": "One fingerprint problem, priced for a supermarket and for a secure site.",
    "noise": "Equal inputs with different outputs, and the floor that no learner passes.",
    "complexity": "E_in, E_out and the bounds as the polynomial degree grows.",
    "diagram": "The learning diagram, stage by stage.",
}

_MOST = {"runs": 10**7, "points": 10**6, "coins": 10**6, "updates": 10**6, "degree": 20}
_AMOUNTS = {
    "sigma": (0, 100),
    "cost_false_accept": (1e-3, 1e6),
    "cost_false_reject": (1e-3, 1e6),
}


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """What the experiments can be given. Each has its own defaults.

    Parameters
    ----------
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
    sigma
        noise, credit, pseudoinverse: the standard deviation of the noise in a real-valued y.
    cost_false_accept
        costs: your own cost of accepting an intruder (default 1), for a third line.
    cost_false_reject
        costs: your own cost of rejecting the owner (default 1).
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

    runs: int | None = None
    points: int | None = None
    mu: str | float | None = None
    epsilon: str | float | None = None
    coins: int | None = None
    noise: str | float | None = None
    sigma: float | None = None
    cost_false_accept: float | None = None
    cost_false_reject: float | None = None
    degree: int | None = None
    updates: int | None = None
    data: str | None = None
    test: str | None = None
    digits: tuple[str, ...] | None = None


@takes(Sizes)
def lecture(name: str, *, slide: str | None = None, seed: int = 0, **sizes: Any) -> "Lesson":
    """Run one experiment.

    The result has `numbers`, its first slide as a Matplotlib `figure`, all of them by name in
    `figures`, and `save(path)`.

    Parameters
    ----------
    name
        The experiment, such as "bin" or "perceptron".
    slide
        Keep only the slide of this name.
    seed
        Decides every random choice.
    """
    if name not in LECTURES:
        raise CutlineError(f"There is no lecture {name!r}. There are {listing(LECTURES, 20)}.")
    import numpy as np

    module = import_module(f"cutline.lectures.{name}")
    if slide not in (None, *module.SLIDES):
        raise CutlineError(
            f"The lecture {name!r} has no slide {slide!r}. It has {listing(module.SLIDES)}."
        )
    own = list(inspect.signature(module.run).parameters)[1:]
    sizes = {size: value for size, value in sizes.items() if value is not None}
    for size in sizes:
        if size not in own:
            taken = ", ".join(map(flag_of, own)) or "no sizes"
            raise CutlineError(f"The lecture {name!r} has no {flag_of(size)}. It takes {taken}.")
    sizes = {size: _checked(size, value) for size, value in sizes.items()}
    lesson = module.run(np.random.default_rng(whole(seed, "--seed", 0)), **sizes)
    return lesson if slide is None else replace(lesson, slides={slide: lesson.slides[slide]})


def _checked(size: str, value: Any) -> Any:
    flag = flag_of(size)
    if size in _MOST and (value := whole(value, flag, 1)) > _MOST[size]:
        raise CutlineError(f"{flag} can be at most {_MOST[size]:,}.")
    if size in _AMOUNTS:
        value, (least, most) = finite(value, flag), _AMOUNTS[size]
        if not least <= value <= most:
            raise CutlineError(f"{flag} must be from {exact(least)} to {exact(most)}.")
    return value
