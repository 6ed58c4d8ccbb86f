"""Resampling on a Dask cluster."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from joblib.parallel import get_active_backend

from edgewise.runtime.errors import EdgewiseError

_CONNECT_SECONDS = 5

_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def using(scheduler: Any) -> Iterator[None]:
    """Resample on a Dask client, or the scheduler at an address, inside the block."""
    with ExitStack() as stack:
        client = (
            stack.enter_context(_connect(scheduler)) if isinstance(scheduler, str) else scheduler
        )
        stack.callback(_client.reset, _client.set(client))
        yield


def active_client() -> Any:
    """The client of `using`, or else of joblib's Dask back end; None if there is neither."""
    return _client.get() or getattr(get_active_backend()[0], "client", None)


def run_on(
    client: Any, run: Callable[..., Any], task: Any, jobs: Sequence[tuple[Any, ...]]
) -> Iterator[Any]:
    """Yield `run(task, *job)` for each job, in order. `task` goes to each worker once."""
    from dask import config

    # Scattered data would die with their workers. The scheduler can run a task again instead.
    with config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
        shared = client.submit(lambda: task, pure=False)
    futures = deque(client.submit(run, shared, *job, pure=False) for job in jobs)
    try:
        while futures:
            yield futures.popleft().result()
    finally:
        client.cancel(list(futures))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise EdgewiseError(
            "A scheduler needs Dask: install edgewise with its [dask] extra."
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EdgewiseError(
            f"Cannot reach a Dask scheduler at {address}. Check that it runs there, or leave the "
            "scheduler out to work on this machine."
        ) from error
