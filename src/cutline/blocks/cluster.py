"""Run passes on a Dask cluster. Dask repeats the work of a worker that is lost."""

import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any, TypeVar
from uuid import uuid4

from cutline.blocks.blas import serial_blas
from cutline.blocks.passes import Runner
from cutline.blocks.threads import map_in_order
from cutline.errors import CutlineError
from cutline.progress import track

R = TypeVar("R")

_SECONDS_TO_CONNECT = 5
_SECONDS_FOR_WORKERS = 60
_ADDED_AT_ONCE = 16


def _run(task: Callable[[Any], R], part: Any) -> R:
    with serial_blas():
        return task(part)


def _add_up(add: Callable[[R, R], R], *values: R) -> R:
    return reduce(add, values)


class Cluster(Runner):
    def __init__(self, client: Any) -> None:
        self._client = client

    def each(self, task: Callable[[Any], R], parts: Sequence[Any]) -> Iterator[R]:
        with self._reporting():
            ahead = 2 * max(sum(self._client.nthreads().values()), 1)
            yield from track(map_in_order(partial(self._submit, task), parts, ahead), len(parts))

    def total(self, task: Callable[[Any], R], parts: Sequence[Any], add: Callable[[R, R], R]) -> R:
        """Added up as a tree on the workers, so that only the total travels here."""
        with self._reporting():
            values = [self._submit(task, part) for part in parts]
            while len(values) > 1:
                runs = (
                    values[at : at + _ADDED_AT_ONCE] for at in range(0, len(values), _ADDED_AT_ONCE)
                )
                values = [
                    self._client.submit(partial(_add_up, add), *run, key=_key()) for run in runs
                ]
            return values[0].result()

    def _submit(self, task: Callable[[Any], R], part: Any) -> Any:
        return self._client.submit(partial(_run, task, part), key=_key())

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        from distributed import CancelledError, KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise CutlineError(
                "Several workers died on the same rows. Give them more memory."
            ) from error
        except (CancelledError, ConnectionError) as error:
            raise CutlineError(f"The connection to the Dask scheduler was lost: {error}") from error


def _key() -> str:
    return f"cutline-{uuid4().hex}"


def connect(address: str) -> Cluster:
    try:
        from distributed import Client
    except ImportError:
        raise CutlineError(
            "--scheduler needs Dask. Install cutline with its `dask` extra."
        ) from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise CutlineError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
    cluster = Cluster(client)
    weakref.finalize(cluster, client.close)
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_WORKERS)
    except TimeoutError:
        raise CutlineError(f"The Dask scheduler at {address} has no workers.") from None
    return cluster


def is_dask(collection: Any) -> bool:
    return hasattr(type(collection), "__dask_graph__")


def default_runner() -> Runner:
    """For Dask collections: the cluster that Dask itself would use, if there is one."""
    try:
        return Cluster(sys.modules["distributed"].default_client())
    except (KeyError, ValueError):
        return Runner()


def computed(*pieces: Any) -> tuple[Any, ...]:
    """Pieces of Dask collections, worked out right here unless the cluster holds them already."""
    import dask

    distributed = sys.modules.get("distributed")
    is_held = distributed is not None and distributed.futures_of(list(filter(is_dask, pieces)))
    return dask.compute(*pieces, scheduler=None if is_held else "synchronous")
