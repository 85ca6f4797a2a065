"""The model-written headlines."""

from sitesift.models.headlines.fitting import Taught
from sitesift.models.training.examples import written_rows
from sitesift.records import Subject


def written_headlines() -> list[Taught]:
    return [
        Taught(row["title"], Subject(row["label"]), 0.5)
        for _, row in written_rows()
        if row["label"] in Subject
    ]
