"""Where in a file something went wrong."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def at(place: str) -> Iterator[None]:
    """Whatever a malformed entry raises becomes a ValueError that names the entry."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{place[:200]}: {error} is missing") from None
    except (TypeError, AttributeError, IndexError, OverflowError):
        raise ValueError(f"{place[:200]}: a value is not of the kind that belongs there") from None
    except ValueError as error:
        raise ValueError(f"{place[:200]}: {str(error)[:200]}") from None
