"""The errors that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class InputError(ValueError):
    """Something the user supplied cannot be used. The message gives the place and the remedy."""

    exit_code = 1


class FailedCheckError(InputError):
    """The records have a serious finding, such as a suspected leak, that nobody has reviewed."""


class StaleRecordsError(InputError):
    """The records are too far out of date to score anyone."""

    exit_code = 4


class UnsuitedModelError(InputError):
    """The site's windows no longer mean what the model took them to mean."""

    exit_code = 5


class StoreError(InputError):
    """The score store cannot be read or written. What it held is unchanged."""

    exit_code = 6


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short when there are many."""
    shown = [str(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    choices = list(choices)
    nearest = get_close_matches(word, choices, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {listing(choices)}."
