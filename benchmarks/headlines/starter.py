"""Rebuilds the starter headline model from the whole corpus and the model-written headlines."""

import hashlib
from collections.abc import Collection
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.headlines.rows import argument_parser, pages_of, rows_of
from sitesift.models.headlines.fitting import train_starter
from sitesift.models.headlines.letters import plain
from sitesift.models.headlines.written import Taught
from sitesift.models.modelfile import read_model, to_bytes
from sitesift.models.recipes.base import ModelFile
from sitesift.models.tasks.headline import TASK
from sitesift.records import Subject

CACHE = user_cache_path("sitesift") / "corpus" / "headlines"


def train_without(data: Path, groups: Collection[str]) -> ModelFile:
    """Nothing of these groups is used: no headline, page or text."""
    rows = rows_of(data, "headlines")
    real = [Taught(plain(row["text"]), Subject(row["label"])) for row in rows if row["group"] not in groups]
    pages = [page for page in _pages_of(data) if page.group not in groups]
    # A labelled headline teaches by its label or not at all, though another family's page may repeat it.
    labelled = {"", *(plain(row["text"]) for row in rows)}
    clean = {link for page in pages if page.clean for link in page.links} - labelled
    others = {link for page in pages for link in page.links} - clean - labelled
    prose = {line for page in pages for line in page.lines} - labelled
    return train_starter(real, sorted(clean), sorted(others), sorted(prose)).as_file()


_pages_of = cache(pages_of)


def model_without(data: Path, groups: Collection[str], folder: Path = CACHE) -> ModelFile:
    """The starter, had it not seen these groups of the corpus. It is kept until the starter changes."""
    key = hashlib.sha256(TASK.starter.read_bytes() + repr(sorted(set(groups))).encode()).hexdigest()[:16]
    path = folder / f"{key}.safetensors"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(to_bytes(train_without(data, groups)))
    return read_model(path)


def main() -> None:
    size = TASK.starter.write_bytes(to_bytes(train_without(argument_parser(__doc__).parse_args().data, ())))
    print(f"{size / 1e6:.1f} MB in {TASK.starter}")


if __name__ == "__main__":
    main()
