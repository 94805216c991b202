"""The experiments of *Learning From Data*'s opening lectures: numbers first, then a figure."""

import inspect
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from cutline.arguments import whole
from cutline.errors import CutlineError, listing
from cutline.keywords import takes

if TYPE_CHECKING:
    from cutline.lectures.lesson import Lesson

LECTURES = {
    "bin": "How far a sample of marbles strays from its bin, beside Hoeffding's bound.",
    "coins": "Why the best of 1,000 coins breaks that bound, and the union bound does not.",
    "perceptron": "Updates until the perceptron separates the points; a GIF of the line moving.",
    "pocket": "Two handwritten digits: the perceptron, pocket, and the proven best line.",
    "regression": "Least squares for a line and a plane, as a classifier, and as a start.",
    "transform": "A circle that no line separates, until its inputs are squared.",
    "costs": "One fingerprint problem, priced for a supermarket and for a secure site.",
    "noise": "Equal inputs with different outputs, and the floor that no learner passes.",
    "complexity": "E_in, E_out and the bounds as the polynomial degree grows.",
}

_MOST = {"runs": 10**7, "points": 10**6, "coins": 10**6, "updates": 10**6, "degree": 20}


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
    degree: int | None = None
    updates: int | None = None
    data: str | None = None
    test: str | None = None
    digits: tuple[str, ...] | None = None


@takes(Sizes)
def lecture(name: str, *, seed: int = 0, **sizes: Any) -> "Lesson":
    """Run one experiment. The result has `numbers`, a Matplotlib `figure`, and `save(path)`."""
    if name not in LECTURES:
        raise CutlineError(f"There is no lecture {name!r}. There are {listing(LECTURES)}.")
    import numpy as np

    run = import_module(f"cutline.lectures.{name}").run
    own = list(inspect.signature(run).parameters)[1:]
    sizes = {size: value for size, value in sizes.items() if value is not None}
    for size, value in sizes.items():
        if size not in own:
            raise CutlineError(f"The lecture {name!r} has no --{size}. It takes {listing(own)}.")
        if size in _MOST:
            sizes[size] = whole(value, f"--{size}", 1)
            if sizes[size] > _MOST[size]:
                raise CutlineError(f"--{size} can be at most {_MOST[size]:,}.")
    return run(np.random.default_rng(whole(seed, "--seed", 0)), **sizes)
