"""Rebuilds the complaint starter from the Ensem_SLDR rows and the model-written texts."""

import csv
from argparse import ArgumentParser
from pathlib import Path

from sitesift.models.complaints.fitting import fit_starter
from sitesift.models.modelfile import to_bytes
from sitesift.models.tasks.base import Example
from sitesift.models.tasks.complaint import TASK


def argument_parser(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="holds complaints/complaints.csv")
    return parser


def real_complaints(data: Path) -> list[Example[str]]:
    with (data / "complaints" / "complaints.csv").open(encoding="utf-8", newline="") as file:
        return [Example(row["text"], row["section"], row["group"]) for row in csv.DictReader(file)]


def main() -> None:
    real = real_complaints(argument_parser(__doc__).parse_args().data)
    size = TASK.starter.write_bytes(to_bytes(fit_starter(real).as_file()))
    print(f"{size / 1e6:.1f} MB in {TASK.starter}")


if __name__ == "__main__":
    main()
