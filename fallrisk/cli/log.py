"""A job's log: a line of JSON for each event, with counts and no text from a record."""

import json
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from typer import Exit

from fallrisk.cli.streams import note_lost, write_line
from fallrisk.confidential import public_message
from fallrisk.notices import Notice
from fallrisk.privacy import is_shareable

Log = Callable[..., None]


@contextmanager
def logging_to(path: Path | None, command: str) -> Iterator[Log]:
    """`-` is standard error. However the job ends, the last line has its exit code."""
    with ExitStack() as files:
        is_standard_error = str(path) == "-"
        name = "standard error" if is_standard_error else f"the log {path}"
        stream: TextIO | None = sys.stderr if is_standard_error else None
        if path and not is_standard_error:
            try:
                stream = files.enter_context(path.open("a", encoding="utf-8"))
            except OSError as error:
                note_lost(name, error)
        job, start = secrets.token_hex(4), datetime.now(UTC)

        def log(event: str, **details: object) -> None:
            line = {"at": datetime.now(UTC).isoformat(), "job": job, "event": event} | details
            write_line(stream, name, json.dumps(line, ensure_ascii=False, default=str))

        log("started", command=command)
        code = 0
        try:
            yield log
        except BaseException as error:
            code = getattr(error, "exit_code", 1)
            if not isinstance(error, Exit):
                log("failed", error=public_message(error))
                if is_standard_error and isinstance(error, Exception):
                    raise Exit(code) from None  # or the full message would follow it into the log
            raise
        finally:
            log("finished", exit_code=code, seconds=(datetime.now(UTC) - start).total_seconds())


def public_words(caution: Notice, patients: int) -> str:
    """A caution about only a few patients is told without the wards or codes that it names."""
    if is_shareable(patients):
        return str(caution)
    details = tuple((name, _withheld(value)) for name, value in caution.details)
    return str(replace(caution, details=details))


def _withheld(detail: object) -> object:
    if isinstance(detail, tuple):
        return ("...",)
    return "..." if isinstance(detail, str) else detail
