"""Keeps a database and a model of this release, which later ones must open: see CONTRIBUTING.md."""

import os
import shlex
import sqlite3
import subprocess
import sys
import tarfile
import tomllib
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from demo_web import LABELS, URLS, demo_web

RELEASES = Path(__file__).with_name("releases")
HISTORY = """
    scan urls.txt
    scan http://hacked-school.example/ --profiles all --discover 1 --max-age 0 --list schools
    label import labels.csv
    label set http://casino.example/ porn
    label unset http://casino.example/
    allow add adult-videos.example --note 允许
    train --rounds 1 --format csv
"""
# Each file holds what its command printed.
ANSWERS = {"blocked.txt": "export domains", "labels.csv": "label export --history"}


def sitesift(arguments):
    return subprocess.check_output([sys.executable, "-m", "sitesift", *shlex.split(arguments)])


def make_history():
    Path("urls.txt").write_text(URLS)
    Path("labels.csv").write_text(LABELS)
    with demo_web() as variables:
        os.environ.update(variables, SITESIFT_HOME="home")
        *_, trained = [sitesift(line) for line in HISTORY.strip().splitlines()]
        sitesift(f"models promote {trained.decode().splitlines()[1].partition(',')[0]}")
        sitesift("queue http://waiting.example/ --list later")


def keep(folder):
    folder.mkdir()
    sitesift(f"models export active {folder}/model.safetensors")
    sitesift(f"export evidence http://ad-in-picture.example/ -o {folder}/evidence.zip")
    with closing(sqlite3.connect("home/sitesift.db")) as database:
        views = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'view'")]
        queries = {f"{view}.jsonl": f"sql 'SELECT * FROM {view}' --format jsonl" for view in views}
        for name, arguments in (ANSWERS | queries).items():
            (folder / name).write_bytes(sitesift(arguments))
        database.execute("VACUUM INTO ?", [str(folder / "sitesift.db")])


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    version = tomllib.loads((RELEASES.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    if any(name.startswith("SITESIFT_") for name in os.environ):
        sys.exit("unset the SITESIFT_* variables first, so that no database of yours is used")
    with TemporaryDirectory() as folder, chdir(folder):
        make_history()
        keep(Path("kept"))
        # At this preset the model, which is also in the database, takes its room once.
        with tarfile.open(RELEASES / f"{version}.tar.xz", "x:xz", preset=9) as archive:
            archive.add("kept", ".", filter=anonymous)


if __name__ == "__main__":
    main()
