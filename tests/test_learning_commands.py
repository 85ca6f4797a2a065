"""The real commands and models, on a language that the starter does not know."""

import json
from dataclasses import replace

import pytest
from queueing import NORMAL, Queue
from test_default_recipe import invented

from sitesift.db.tallies import Stage
from sitesift.records import Label
from sitesift.workers.versions import Versions


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_labels_teach_a_model_that_takes_over(engine, sitesift, tmp_path):
    def rows(*arguments, **options):
        result = sitesift(*arguments, "--format=jsonl", **options)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    queue, starter = Queue(engine), Versions(engine).starter
    truth = [Label.NORMAL, Label.GAMBLING] * 21
    pages = {f"https://site{n}.example/": invented(n, label) for n, label in enumerate(truth)}
    queue.add(*pages)
    for job in queue.claim(len(pages)):
        queue.store(job, pages[job.url].capture)
    for job in queue.claim(len(pages), Stage.ANALYSE):
        queue.finish(job, replace(NORMAL, model=starter))
    labels = [f"{url},{page.label}" for url, page in pages.items()]
    rows("label", "import", "-", input="\n".join(["url,label", *labels[:-2]]))

    (trained,) = rows("train")
    assert trained["decision"] == "promoted"
    unlabelled = queue.sql(
        "SELECT label, model FROM labelled_sites WHERE label_origin = 'model' ORDER BY url"
    )
    assert unlabelled == [("normal", trained["version"]), ("gambling", trained["version"])]
    overall, *_ = rows("evaluate", "--report", tmp_path / "report.html")
    assert (overall["pages"], overall["f1"]) == (12, trained["figures"]["new"]["macro_f1"])
    assert trained["version"] in (tmp_path / "report.html").read_text()
    text = invented(99, Label.GAMBLING).capture.document.visible_text
    assert rows("classify", "text", "-", input=text)[0]["label"] == "gambling"

    assert "macro-F1" in sitesift("models", "show").stdout
    assert sitesift("models", "rollback", "--no-wait").returncode == 0
    assert [(row["recipe"], row["is_active"]) for row in rows("models", "list")] == [
        ("starter", True),
        ("default", False),
    ]
