"""The tree of commands, what is done around every command, and how a run ends."""

import atexit
import gc
import logging
import sys
from collections.abc import Iterator, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import typer
from typer.core import TyperGroup

from fallrisk import bn, tables
from fallrisk.cli import daily, demo, networks, profile, records, regress, training
from fallrisk.cli.arguments import Command, ModelOut
from fallrisk.cli.streams import lost_streams, watching_streams
from fallrisk.cli.terminal import showing_progress, warn
from fallrisk.errors import InputError

# The parameters that name what a command writes. Any other path is taken to be an input.
_OUTPUTS = {"out", "arcs_out", "log"}


def _guarded(command: Command) -> Command:
    """Keep a command from writing over its inputs, or working for a model that it cannot save.

    A site's own files are declared when a workflow takes it up. A command that fills a folder
    declares the names in it, so that a clash is refused before the work and not after.
    """

    @wraps(command)
    def run(**arguments: Any) -> None:
        def paths(names: set[str]) -> Iterator[Path]:
            for given in (arguments[name] for name in names & arguments.keys()):
                values = given if isinstance(given, list) else [given]
                yield from (value for value in values if isinstance(value, Path))

        if get_type_hints(command, include_extras=True).get("out") == ModelOut:
            bn.check_model_path(arguments["out"])
        with tables.tracking_files():
            tables.declare_files(inputs=paths(set(arguments) - _OUTPUTS), outputs=paths(_OUTPUTS))
            command(**arguments)

    return run


class _ByTask(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands under their headings, and wrap a long summary instead of cutting it."""
        sections: dict[str, list[tuple[str, str]]] = {}
        width = max(map(len, self.commands))
        for name, command in self.commands.items():
            row = name.ljust(width), (command.help or "").partition("\n\n")[0]
            heading = getattr(command, "rich_help_panel", "")
            # Typer puts groups last, so a heading takes the place of its last member.
            sections[heading] = [*sections.pop(heading, []), row]
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def _group(about: str, sections: dict[str, Sequence[Command]]) -> typer.Typer:
    # Plain help starts quickly, and a plain traceback shows no variables, which may hold records.
    group = typer.Typer(
        cls=_ByTask,
        help=about,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for heading, commands in sections.items():
        for command in commands:
            group.command(rich_help_panel=heading)(_guarded(command))
    return group


app = _group(
    "Which inpatients are likely to fall in the next 24 hours, and why.",
    {
        "Try it": [demo.demo],
        "Bring records in": records.COMMANDS,
        "Train and validate": [training.train, training.evaluate, training.validate],
        "Work with other hospitals": [training.share, training.pool, training.report],
        "Run it daily": [daily.score, daily.backfill, daily.replay, daily.monitor, daily.update],
        "Model other tables": [networks.history],
    },
)
_profile = _group(
    "Compare wards or hospitals, telling real differences from chance.",
    {
        "From a row for each unit": profile.UNIT_COMMANDS,
        "From patients' records": [profile.adjusted, profile.wards],
    },
)
_regress = _group(
    "Bayesian logistic risk models, from screening to validation.",
    {
        "Make a model": [regress.screen, regress.fit],
        "Use a model": [regress.validate, regress.predict],
    },
)
_bn = _group(
    "Learn, question and convert discrete Bayesian networks, from tables of cases.",
    {
        "Make a model": [networks.fit, networks.update, networks.convert],
        "Ask a model": networks.QUESTIONS,
    },
)
app.add_typer(_profile, name="profile", rich_help_panel="Compare units")
app.add_typer(_regress, name="regress", rich_help_panel="Model other tables")
app.add_typer(_bn, name="bn", rich_help_panel="Model other tables")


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
    with watching_streams():
        code = _exit_code(arguments)
        for lost in lost_streams():
            warn(f"Error: {lost}")
        sys.exit(code or int(bool(lost_streams())))


def _exit_code(arguments: Sequence[str] | None) -> int | str | None:
    try:
        with showing_progress():
            app(arguments, prog_name="fallrisk")
    except SystemExit as ending:
        return ending.code
    except (InputError, OSError) as error:
        warn(f"Error: {error}")
        return getattr(error, "exit_code", 1)
    return 0
