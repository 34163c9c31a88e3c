"""What may be said of a failure where others can read it, as in a log or in shared results.

A message may quote a cell, an id or a database's words about one. So it is given in full only if
its type says that it does not, and any other failure is told by its place and its kind.
"""

import os
import re

from fallrisk.errors import InputError, StaleRecordsError, StoreError, UnsuitedModelError

_PLACE = re.compile(r"(.+?)(, (?:row|line) \d+)?(?:[:,] | and )")
_KINDS = {
    UnsuitedModelError: "the site no longer means what the model learned",
    StoreError: "the store cannot be used",
    InputError: "the input cannot be used",
}


class PublicError(InputError):
    """Its message is made of fixed words, settings, paths and row numbers, and of no record."""


def public_message(
    error: BaseException, to_see_it: str = "run the command at a terminal, with no `--log -`"
) -> str:
    if isinstance(error, PublicError | StaleRecordsError):
        return str(error)
    if isinstance(error, OSError) and error.errno:
        return f"{error.filename or 'A file'}: {os.strerror(error.errno)}."
    for kind, words in _KINDS.items():
        if isinstance(error, kind):
            return (
                f"{_place(str(error))}{words}. The full message may quote a record, so it is "
                f"left out here. To see it, {to_see_it}."
            )
    return f"It stopped with {type(error).__name__}."


def _place(message: str) -> str:
    """The file and row that a message starts with. Only the name of a real file is trusted."""
    found = _PLACE.match(message)
    if found and os.path.exists(found[1]):  # noqa: PTH110 (it takes text of any length)
        return f"{found[1]}{found[2] or ''}: "
    return ""
