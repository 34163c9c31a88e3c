"""`fallrisk demo`: the real commands, run on two synthetic hospitals."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Annotated

from typer import Argument, Context, Exit, Option

import fallrisk
from fallrisk.cli.terminal import NEEDS_A_LOOK, say, warn
from fallrisk.progress import announce


def demo(
    context: Context,
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write.")] = Path("demo"),
    scale: Annotated[
        float, Option(min=0.05, max=20, metavar="X", help="Size, against the published study's.")
    ] = 1,
) -> None:
    """Write two synthetic hospitals' raw records; then train, validate, profile and score."""

    def show(words: Sequence[str | Path]) -> list[str]:
        arguments = [str(word) for word in words]
        say(f"\n$ fallrisk {shlex.join(arguments)}")
        return arguments

    def run(*words: str | Path) -> None:
        # A command's own exit code, such as 3 for a caution, is returned here and stops nothing.
        context.find_root().command.main(show(words), "fallrisk", standalone_mode=False)

    say(f"Writing two synthetic hospitals to {folder}. Every figure below is synthetic.")
    sites = fallrisk.write_demo(folder, scale=scale)
    options = "--folds", "4", "--quick", "--published", "-o", str(folder)
    validate = ["validate", *map(str, sites), *options]
    with _meanwhile(validate) as validation:
        for site in sites:
            run("train", site, "-o", site.with_name("site.model"))
        run("profile", "wards", *sites, "-o", cards := folder / "ward_cards")
        for site in sites:
            last_day = fallrisk.load_site(site).settings.period.until
            model, scores = site.with_name("site.model"), site.with_name("scores.csv")
            ward_list = site.with_name("wards.html")
            run("score", site, model, "--at", str(last_day), "-o", scores, "-o", ward_list)
        show(validate)
        announce("Validating")
        results, notes = (text.rstrip() for text in validation.communicate())
    say(results)
    if notes:
        warn(notes)
    if validation.returncode not in (0, NEEDS_A_LOOK):
        raise Exit(1)
    say(f"\nOpen {folder / 'report.html'}, {ward_list} and {cards / 'report.html'}.")
    say("To add your hospital, start with `fallrisk init`.")


@contextmanager
def _meanwhile(words: Sequence[str | Path]) -> Iterator[Popen[str]]:
    """A command in a process of its own, since it takes as long as all the others together."""
    command = [sys.executable, "-m", "fallrisk", *words]
    with Popen(command, stdout=PIPE, stderr=PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()
