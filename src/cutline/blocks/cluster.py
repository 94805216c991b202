"""Run passes on a Dask cluster. Dask repeats the work of a worker that is lost."""

import io
import pickle
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial, reduce
from typing import Any, TypeVar
from uuid import uuid4

from cutline.blocks.blas import serial_blas
from cutline.blocks.passes import Runner
from cutline.blocks.threads import map_in_order
from cutline.errors import CutlineError
from cutline.progress import notes

R = TypeVar("R")

_SECONDS_TO_CONNECT = 5
_SECONDS_FOR_WORKERS = 60
_ADDED_AT_ONCE = 16


def _packed(part: Any) -> tuple[bytes, list[Any]]:
    """A part and, apart, the futures in it, so that Dask runs its task where their rows are."""
    from distributed import Future

    packed, futures = io.BytesIO(), list[Any]()

    class Packer(pickle.Pickler):
        def persistent_id(self, item: Any) -> int | None:
            if not isinstance(item, Future):
                return None
            futures.append(item)
            return len(futures) - 1

    Packer(packed).dump(part)
    return packed.getvalue(), futures


def _run(task: Callable[[Any], R], packed: bytes, *results: Any) -> R:
    """The task on a packed part, in which each future has given way to its result."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, at: int) -> Any:
            return results[at]

    with serial_blas():
        return task(Unpacker(io.BytesIO(packed)).load())


def _add_up(add: Callable[[R, R], R], *values: R) -> R:
    return reduce(add, values)


class Cluster(Runner):
    def __init__(self, client: Any) -> None:
        super().__init__()
        self._client = client
        if not client.nthreads():
            self._wait_for_a_worker()

    def _wait_for_a_worker(self) -> None:
        place = f"The Dask scheduler at {self._client.scheduler.address} has no workers"
        notes.warning("%s yet. Waiting up to %d seconds for one.", place, _SECONDS_FOR_WORKERS)
        try:
            self._client.wait_for_workers(1, timeout=_SECONDS_FOR_WORKERS)
        except TimeoutError:
            raise CutlineError(f"{place}.") from None

    def _results(self, task: Callable[[Any], R], parts: Sequence[Any]) -> Iterator[R]:
        with self._reporting():
            ahead = 2 * max(sum(self._client.nthreads().values()), 1)
            yield from map_in_order(partial(self._submit, task), parts, ahead)

    def total(self, task: Callable[[Any], R], parts: Sequence[Any], add: Callable[[R, R], R]) -> R:
        """Added up as a tree on the workers, so that only the total travels here."""
        with self.checking(), self._reporting():
            values = [self._submit(task, part) for part in parts]
            while len(values) > 1:
                runs = (
                    values[at : at + _ADDED_AT_ONCE] for at in range(0, len(values), _ADDED_AT_ONCE)
                )
                values = [
                    self._client.submit(partial(_add_up, add), *run, key=_key()) for run in runs
                ]
            return values[0].result()

    @contextmanager
    def planning(self) -> Iterator[None]:
        """Have Dask plan graphs for this cluster, which need not be its default one."""
        import dask

        # It would otherwise shuffle through a local folder, which workers do not share.
        method = dask.config.get("dataframe.shuffle.method", None) or "p2p"
        with self._client.as_current(), dask.config.set({"dataframe.shuffle.method": method}):
            yield

    def start(self, delayed: list[Any]) -> list[Any]:
        """Futures of delayed values, which stay on the workers. A part may hold them."""
        return self._client.compute(delayed)

    def _submit(self, task: Callable[[Any], R], part: Any) -> Any:
        packed, futures = _packed(part)
        return self._client.submit(partial(_run, task, packed), *futures, key=_key())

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
    return cluster


def is_dask(collection: Any) -> bool:
    return hasattr(type(collection), "__dask_graph__")


def runner_for(collections: Any, asked: Runner | None = None) -> Runner:
    """The cluster that holds these Dask collections, or the one asked for, or Dask's default."""
    if (distributed := sys.modules.get("distributed")) is not None:
        if persisted := distributed.futures_of(collections):
            return Cluster(persisted[0].client)
        with suppress(ValueError):
            return asked or Cluster(distributed.default_client())
    return Runner()
