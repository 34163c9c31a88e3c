"""The `fallrisk` command.

Arguments come in, and each command hands them to a function of the public API. Text for the
terminal, files and an exit code go out. Start at `app.py`, which lists the commands by task.
Packages are imported whole, since they load each name on first use. That keeps `--help` quick.
"""

from fallrisk.cli.app import app, main

__all__ = ["app", "main"]
