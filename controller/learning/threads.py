"""On matrices as small as the learners', BLAS's threads would only spin, and take the cores that the robot needs."""

import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


class _Limit:
    """The limit is the whole process's, so only the last thread to leave may lift it."""

    def __init__(self, blas: Any) -> None:
        self._blas, self._lock, self._inside = blas, threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            self._inside += 1
            if self._inside == 1:
                self._limiter = self._blas.limit(limits=1)

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limiter.restore_original_limits()


@cache
def one_blas_thread() -> AbstractContextManager[None]:
    blas = ThreadpoolController().select(user_api="blas")
    return _Limit(blas) if any(library["num_threads"] > 1 for library in blas.info()) else nullcontext()
