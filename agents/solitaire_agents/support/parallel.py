"""One function over many jobs: in this process, on local cores, or on a Ray cluster."""

import contextlib
import functools
import itertools
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from multiprocessing.pool import ThreadPool
from typing import Any

import psutil
from joblib import Parallel, ParallelBackendBase, delayed
from joblib.parallel import AutoBatchingMixin

from solitaire_agents.support.shipping import Package, pack
from solitaire_envs.core.errors import InputError, brief, import_extra
from solitaire_envs.core.user_code import lent_paths

MOST_WORKERS = 1024

# loky would take a solver's growing tables for a leak, and replace its worker with a warning.
_WORKER_ENV = {"OMP_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
_NICENESS = 10


def as_finished(
    function: Callable[[Any], Any],
    jobs: Iterable[Any],
    workers: int = 1,
    ray: str | None = None,
    patient: bool = False,
    bundled: bool = True,
) -> Generator[tuple[int, Any], None, None]:
    """Yield each job's index and `function(job)`, as soon as it ends. Close the iterator to stop the workers.

    Workers are then killed, unless they are `patient`ly interrupted and left to save their work.
    Jobs that prove quick are `bundled`, which suits many small ones of a kind.
    """
    if not isinstance(workers, int) or not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS}, not {brief(workers)}.")
    jobs = iter(jobs)
    first = list(itertools.islice(jobs, workers))  # a worker costs seconds to start, so none starts without a job
    jobs = itertools.chain(first, jobs)
    if not first or (len(first) == 1 and ray is None):
        yield from enumerate(map(function, jobs))
        return
    if _Worker.unpacking:
        raise InputError('A worker imports this file, so put what it runs under `if __name__ == "__main__":`.')
    try:
        package = pack(function)
    except Exception as error:
        raise InputError(f"Cannot send the work to other processes ({error}). Use a file.py:name spec.") from error
    with _local(package, len(first), patient) if ray is None else _on_ray(package, ray, len(first), patient) as pool:
        yield from _hand_out(jobs, pool, bundled and not patient)


def spread(
    function: Callable[[Any], Any], jobs: Iterable[Any], workers: int = 1, ray: str | None = None
) -> Generator[Any, None, None]:
    """Yield `function(job)` for each job, in their order. Close the iterator to stop the workers."""
    early: dict[int, Any] = {}
    turn = 0
    with closing(as_finished(function, jobs, workers, ray)) as finished:
        for index, result in finished:
            early[index] = result
            while turn in early:
                yield early.pop(turn)
                turn += 1


def standing_pool(workers: int) -> Any:
    """An executor for a server's long jobs, which give way to it."""
    import loky

    setup = os.getpid(), lent_paths()
    return loky.ProcessPoolExecutor(workers, initializer=_stand_by, initargs=setup, env=_WORKER_ENV)


def on_threads(function: Callable[[Any], Any], jobs: Iterable[Any], threads: int) -> Generator[Any, None, None]:
    """Yield `function(job)` as each ends. The threads are daemons, so no error or Ctrl-C waits for a server."""
    if threads == 1:
        yield from map(function, jobs)
        return
    with ThreadPool(threads) as pool:
        for result in pool.imap_unordered(functools.partial(_returning_errors, function), jobs):
            if isinstance(result, BaseException):
                raise result
            yield result


def _returning_errors(function: Callable[[Any], Any], job: Any) -> Any:
    try:
        return function(job)
    except BaseException as error:  # the pool would wait for ever on one that is no Exception
        return error


class _Pool(AutoBatchingMixin, ParallelBackendBase):
    """Workers that hold the function, as a backend of joblib, which cuts the jobs into bundles and hands them out."""

    supports_retrieve_callback = True

    def __init__(self, start: Callable[[Any], Future[Any]], workers: int) -> None:
        super().__init__()
        self._start = start
        self._workers = workers

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        return max(self._workers, 2)  # for one, joblib would do the work in this process

    def submit(self, func: Any, callback: Any = None) -> Future[Any]:
        try:
            future = self._start(func)
        except Exception as error:  # joblib may be calling from a thread, in which this would be lost
            future = Future()
            future.set_exception(error)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        return out.result()


def _hand_out(jobs: Iterator[Any], pool: _Pool, bundled: bool) -> Iterator[tuple[int, Any]]:
    parallel = Parallel(backend=pool, batch_size="auto" if bundled else 1, return_as="generator_unordered")
    finished = parallel(delayed(_work)(index, job) for index, job in enumerate(jobs))
    try:
        for index, result in finished:
            if isinstance(result, InputError):
                raise result
            yield index, result
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib would warn of the jobs that are left
            finished.close()


@contextmanager
def _local(package: Package, workers: int, patient: bool) -> Iterator[_Pool]:
    import loky

    stopping = loky.backend.get_context().Event()
    pool = loky.ProcessPoolExecutor(
        workers,
        initializer=_serve,
        initargs=(os.getpid(), stopping, package.pickled, lent_paths()),
        env=_WORKER_ENV,
    )
    try:
        yield _Pool(pool.submit, workers)
    except loky.BrokenProcessPool as error:
        raise InputError(f"A worker process died: {str(error).splitlines()[0]}") from error
    except BaseException:
        if patient:
            stopping.set()
        raise
    finally:
        pool.shutdown(kill_workers=not patient)


@contextmanager
def _on_ray(package: Package, address: str, workers: int, patient: bool) -> Iterator[_Pool]:
    ray = import_extra("ray", "ray")
    with_files = package.with_its_files()
    ours = not ray.is_initialized()
    if ours:
        settings: dict[str, Any] = {}
        if address == "local":
            os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
            settings |= {"include_dashboard": False, "num_cpus": workers if workers > 1 else None}
        try:
            ray.init(address, logging_level="error", log_to_driver=False, **settings)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"Cannot reach Ray at {address!r}: {error}") from error
    task = ray.remote(max_retries=5)(_work_on_ray)
    pickled = ray.put(with_files)
    pending: dict[Future[Any], Any] = {}

    def start(bundle: Any) -> Future[Any]:
        reference = task.remote(bundle, pickled)
        future = reference.future()
        pending[future] = reference
        future.add_done_callback(pending.pop)
        return future

    try:
        yield _Pool(start, int(ray.cluster_resources().get("CPU", 1)))
    except ray.exceptions.WorkerCrashedError as error:
        raise InputError("A Ray worker died again and again on the same job.") from error
    finally:
        # Queued tasks first, or they would take the places that come free.
        for reference in reversed(pending.copy().values()):
            ray.cancel(reference, force=not patient)
        if ours:
            ray.shutdown()


# The rest runs in a worker process.


class _Worker:
    pickled = b""
    """The function that it applies to each job."""
    stopping: Any = threading.Event()
    unpacking = False
    """Whether it is importing the user's files."""


def _work(index: int, job: Any) -> tuple[int, Any]:
    if _Worker.stopping.is_set():
        return index, None
    try:
        return index, _unpack(_Worker.pickled)(job)
    except InputError as error:
        return index, error  # as a value, or the backend would wrap its message in a traceback


def _work_on_ray(bundle: Callable[[], Any], pickled: bytes) -> Any:
    _Worker.pickled = pickled
    return bundle()


@functools.lru_cache(maxsize=1)
def _unpack(pickled: bytes) -> Any:
    _Worker.unpacking = True
    try:
        return pickle.loads(pickled)
    finally:
        _Worker.unpacking = False


def _serve(parent: int, stopping: Any, pickled: bytes, lent: set[str]) -> None:
    """Prepare a local worker. It ignores Ctrl-C, unless its job sets a handler to save its work."""
    for entry in lent.intersection(sys.path):
        sys.path.remove(entry)  # it imports each user's folder for itself
    _Worker.stopping = stopping
    _Worker.pickled = pickled
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()


def _stand_by(parent: int, lent: set[str]) -> None:
    _serve(parent, threading.Event(), b"", lent)
    if sys.platform != "win32":
        os.nice(_NICENESS)


def _follow(parent: int) -> None:
    """Pass on the parent's wish to stop, and never outlive it."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if _Worker.stopping.is_set():
                signal.raise_signal(signal.SIGINT)
            time.sleep(0.1)
    os._exit(1)
