"""The tree of commands, and how a run ends."""

import atexit
import gc
import logging
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from fallrisk.cli import (
    check,
    demo,
    history,
    init,
    monitor,
    networks,
    profile,
    profile_adjusted,
    profile_wards,
    questions,
    regress,
    score,
    sites,
    studies,
    suggest,
    trace,
)
from fallrisk.cli.terminal import showing_progress, warn
from fallrisk.errors import InputError


def _group(about: str) -> typer.Typer:
    # Plain help starts quickly, and a plain traceback shows no variables, which may hold records.
    return typer.Typer(
        help=about,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


app = _group("Which inpatients are likely to fall in the next 24 hours, and why.")
bn = _group("Learn, question and convert discrete Bayesian networks, from tables of cases.")
profiling = _group("Compare wards or hospitals, telling real differences from chance.")
regression = _group("Bayesian logistic risk models, from screening to validation.")


def _add(group: typer.Typer, *commands: Callable[..., None]) -> None:
    for command in commands:
        group.command()(command)


_add(app, demo.demo, init.init, suggest.suggest, check.check, trace.trace, *sites.COMMANDS)
_add(app, *score.COMMANDS, *monitor.COMMANDS, *studies.COMMANDS, history.history)
_add(profiling, *profile.COMMANDS, *profile_adjusted.COMMANDS, *profile_wards.COMMANDS)
_add(regression, *regress.COMMANDS)
_add(bn, *networks.COMMANDS, *questions.COMMANDS)
app.add_typer(profiling, name="profile")
app.add_typer(regression, name="regress")
app.add_typer(bn, name="bn")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"fallrisk {version('fallrisk')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """docs/operations.md lists the exit codes."""
    # The collector would spend a fifth of a short run looking through what the libraries import.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Or the driver prints, among a job's log lines, what is then reported properly.
    logging.getLogger("psycopg").addHandler(logging.NullHandler())
    try:
        with showing_progress():
            app(arguments, prog_name="fallrisk")
    except (InputError, OSError) as error:
        warn(f"Error: {error}")
        sys.exit(getattr(error, "exit_code", 1))
