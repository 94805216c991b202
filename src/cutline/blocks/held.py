"""Compute the pieces of Dask collections once, so that every pass sees the same rows.

After a shuffle, or anything else unseeded, each computation gives rows in another order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cutline.blocks.cluster import Cluster
from cutline.blocks.passes import Runner
from cutline.blocks.spill import Spill, Spilled
from cutline.errors import CutlineError


@dataclass(frozen=True)
class _OnDisk:
    rows: int
    spilled: Spilled

    def load(self) -> Any:
        return self.spilled.load()


@dataclass(frozen=True)
class _OnWorker:
    rows: int
    digest: str
    content: Any
    """A future of what `_digested` gives, or inside a task its result."""

    def load(self) -> Any:
        value, digest = self.content if isinstance(self.content, tuple) else self.content.result()
        if digest != self.digest:
            raise CutlineError(
                "A Dask worker was lost, and the rows that it held came back changed or in another "
                "order. Run this again, or write the data to Parquet first and give the files."
            )
        return value


Held = _OnDisk | _OnWorker


def hold(
    runner: Runner, pieces: Callable[[], Sequence[Any]], contents: Callable[[Any], Any]
) -> list[Held]:
    """Compute delayed pieces together, and keep them where the runner's tasks can load them.

    `contents` gives a piece as arrays, which tell whether a piece computed again is the same.
    """
    if isinstance(runner, Cluster):
        with runner.planning():
            return _on_workers(runner, pieces(), contents)
    return _on_disk(pieces())


def _on_disk(pieces: Sequence[Any]) -> list[Held]:
    import dask

    spill = Spill()
    save = dask.delayed(lambda value: _OnDisk(len(value), spill.put(value)), pure=False)
    return list(dask.compute(*map(save, pieces), scheduler="threads"))


def _on_workers(
    cluster: Cluster, pieces: Sequence[Any], contents: Callable[[Any], Any]
) -> list[Held]:
    import dask

    digest = dask.delayed(_digested, pure=False)
    futures = cluster.start([digest(piece, contents) for piece in pieces])
    found = cluster.each(_summary, futures)
    return [_OnWorker(*summary, future) for summary, future in zip(found, futures, strict=True)]


def _digested(value: Any, contents: Callable[[Any], Any]) -> tuple[Any, str]:
    from dask.base import tokenize

    return value, tokenize(contents(value))


def _summary(digested: tuple[Any, str]) -> tuple[int, str]:
    return len(digested[0]), digested[1]
