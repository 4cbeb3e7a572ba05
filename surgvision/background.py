"""Overlap between the stages of a pipeline."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def ahead(items: Iterable[Item], depth: int = 8) -> Iterator[Item]:
    """The same items, made on another thread while the caller works on earlier ones."""
    source = iter(items)

    def make() -> Item | None:
        return next(source, None)

    thread = ThreadPoolExecutor(1)
    try:
        coming = deque(thread.submit(make) for _ in range(depth))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(make))
            yield item
    finally:
        thread.shutdown(cancel_futures=True)
