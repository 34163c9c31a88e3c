"""`fallrisk demo`: the real commands, run on two synthetic hospitals."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import fallrisk
from fallrisk.cli.terminal import say


def demo(
    context: Context,
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write.")] = Path("demo"),
    scale: Annotated[
        float, Option(min=0.05, max=20, metavar="X", help="Size, against the published study's.")
    ] = 1,
) -> None:
    """Write two synthetic hospitals' raw records; then train, validate, profile and score."""

    def run(*words: str | Path) -> None:
        arguments = [str(word) for word in words]
        say(f"\n$ fallrisk {shlex.join(arguments)}")
        # A command's own exit code, such as 3 for a caution, is returned here and stops nothing.
        context.find_root().command.main(arguments, "fallrisk", standalone_mode=False)

    say(f"Writing two synthetic hospitals to {folder}. Every figure below is synthetic.")
    sites = fallrisk.write_demo(folder, scale=scale)
    for site in sites:
        run("train", site, "-o", site.with_name("site.model"))
    run("validate", *sites, "--folds", "4", "--quick", "--published", "-o", folder)
    run("profile", "wards", *sites, "-o", cards := folder / "ward_cards")
    for site in sites:
        last_day = fallrisk.load_site(site).settings.period.until
        model, scores = site.with_name("site.model"), site.with_name("scores.csv")
        ward_list = site.with_name("wards.html")
        run("score", site, model, "--at", str(last_day), "-o", scores, "-o", ward_list)
    say(f"\nOpen {folder / 'report.html'}, {ward_list} and {cards / 'report.html'}.")
    say("To add your hospital, start with `fallrisk init`.")
