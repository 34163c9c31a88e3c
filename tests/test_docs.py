"""The manual's examples run, in order, beside a small copy of the demo."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from fallrisk.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python|csv [\w.]+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text(p))], ids=lambda p: p.name)
def test_examples_run(page, run, hospitals):
    shutil.copytree(hospitals[0].site.path.parents[1], "demo")
    variables = {}
    for kind, code in BLOCK.findall(text(page)):
        if kind == "python":
            exec(code, variables)
        elif kind == "sh":
            lines = (shlex.split(line, comments=True) for line in code.splitlines())
            for program, *arguments in filter(None, lines):
                exit_code, _, errors = run(*arguments)
                assert (program, exit_code) == ("fallrisk", 0), errors
        else:
            Path(kind.split()[1]).write_text(code, encoding="utf-8")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples/README.md"], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_command_and_page_is_listed():
    names = typer.main.get_command(app).commands
    assert [name for name in names if f"`{name}`" not in text(ROOT / "docs/commands.md")] == []
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in text(PAGES[0])] == []
