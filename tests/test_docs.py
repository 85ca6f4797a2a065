"""The docs' links lead somewhere, their commands parse, and those that can run on the demo's sites do."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import click
import manual
import pytest
from commands import command
from conftest import COMMAND
from demo_web import LABELS, URLS, demo_web

from sitesift.cli import main
from sitesift.models.pretrained import Pretrained
from sitesift.settings import load_settings

# On these pages an example is run, in order, unless it needs a server, a second visit or other material.
RUN_PAGES = ["README.md"] + [
    f"docs/{name}.md" for name in ("first-scan", "learning", "exports", "hacked-sites", "upkeep", "safety")
]
HINT = "Here an example can read labels.csv and any list named *.txt, and name the sites of demo_web.py."
RUN_COMMANDS = {"scan", "status", "label", "train", "evaluate", "models", "export", "allow", "purge"}
NOT_RUN = {"--profiles", "--discover", "--max-age", "--watch", "--task", "--table", "--recipe"}


@pytest.mark.parametrize("page", manual.PAGES)
def test_links_lead_somewhere(page):
    def is_sound(link):
        file, _, anchor = link.partition("#")
        target = (manual.ROOT / page).parent / (file or Path(page).name)
        return target.exists() and (not anchor or anchor in manual.anchors(target))

    assert [link for link in manual.links(page) if not is_sound(link)] == [], f"broken links in {page}"


def unknown_names(arguments):
    """The commands and options, in what may be only part of a command line, that do not exist."""
    chosen = main
    for word in (argument.strip("[]…").partition("=")[0] for argument in arguments):
        if word.startswith("--"):
            options = chosen.get_params(click.Context(chosen))
            if not any(word in (*option.opts, *option.secondary_opts) for option in options):
                yield word
        elif isinstance(chosen, click.Group) and word.replace("-", "").isalpha() and word.islower():
            if word not in chosen.commands:
                yield word
            chosen = chosen.commands.get(word, chosen)


@pytest.mark.parametrize("page", manual.PAGES)
def test_commands_parse(page, monkeypatch):
    monkeypatch.setattr(click.Command, "invoke", lambda *_: None)
    monkeypatch.setattr(click.Path, "convert", lambda _, value, *__: value)
    for example in manual.examples(page):
        if example.is_whole:
            result = command(*example.arguments)
            assert result.exit_code == 0, f"{page}: {example.text}\n{result.stderr}"
        else:
            assert list(unknown_names(example.arguments)) == [], f"{page}: {example.text}"


@pytest.mark.parametrize("page", [page for page in manual.PAGES if manual.blocks(page, "toml")])
def test_toml_is_a_valid_settings_file(page, tmp_path):
    for block in manual.blocks(page, "toml"):
        (tmp_path / "sitesift.toml").write_text(block)
        assert load_settings(tmp_path / "sitesift.toml").model_fields_set > {"home"}


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    """A home after its first scan and labels. The sites stay up."""
    home = tmp_path_factory.mktemp("docs") / "home"
    with demo_web() as variables, pytest.MonkeyPatch.context() as patch:
        for name, value in (variables | {"SITESIFT_HOME": str(home)}).items():
            patch.setenv(name, value)
        subprocess.run([*COMMAND, "scan", "-"], input=URLS, text=True, check=True)
        (labels := home.parent / "labels.csv").write_text(LABELS)
        assert command("label", "import", labels).exit_code == 0
        # Every training shares the large models, and rehearses only a few of the starter's texts.
        settings, load = load_settings(), cache(Pretrained.load)
        patch.setattr(Pretrained, "load", lambda *_: load(settings, 1))
        patch.setattr("sitesift.models.training.adapting.REHEARSED", 8)
        yield home


def runnable(page):
    yield from (["sql", query] for query in manual.blocks(page, "sql"))
    for text, arguments, is_whole in manual.examples(page):
        if is_whole and text.startswith("sitesift"):
            is_chosen = page in RUN_PAGES and arguments[0] in RUN_COMMANDS and NOT_RUN.isdisjoint(arguments)
            if is_chosen or arguments[0] == "sql":
                yield [os.path.relpath(word, "/") if word.startswith("/") else word for word in arguments]


@pytest.mark.parametrize("page", [page for page in manual.PAGES if any(runnable(page))])
def test_examples_run(page, scanned, home, tmp_path, monkeypatch):
    shutil.copytree(scanned, home)
    monkeypatch.chdir(tmp_path)
    Path("labels.csv").write_text(LABELS)
    for arguments in runnable(page):
        for path in (Path(word) for word in arguments[1:] if word.endswith((".txt", ".zone"))):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(URLS)
        result = command(*arguments)
        assert result.exit_code == 0, f"{page}: sitesift {' '.join(arguments)}\n{result.stderr}{HINT}"
