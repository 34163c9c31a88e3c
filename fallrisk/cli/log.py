"""A job's log: a line of JSON for each event, with counts and no patient."""

import json
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from typer import Exit

from fallrisk.errors import InputError

Log = Callable[..., None]


@contextmanager
def logging_to(path: Path | None, command: str) -> Iterator[Log]:
    """`-` is standard error. However the job ends, the last line has its exit code."""
    with ExitStack() as files:
        stream = sys.stderr
        if path and str(path) != "-":
            stream = files.enter_context(path.open("a", encoding="utf-8"))
        job, start = secrets.token_hex(4), datetime.now(UTC)

        def log(event: str, **details: object) -> None:
            if path:
                line = {"at": datetime.now(UTC).isoformat(), "job": job, "event": event} | details
                print(json.dumps(line, ensure_ascii=False, default=str), file=stream, flush=True)

        log("started", command=command)
        code = 0
        try:
            yield log
        except BaseException as error:
            code = getattr(error, "exit_code", 1)
            if not isinstance(error, Exit):
                # Only our own messages are known to name no patient.
                is_ours = isinstance(error, InputError | OSError)
                log("failed", error=str(error) if is_ours else type(error).__name__)
            raise
        finally:
            log("finished", exit_code=code, seconds=(datetime.now(UTC) - start).total_seconds())
