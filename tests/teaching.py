"""A stand-in for the models, and a crawl for it to learn from, for the tests of all that is around them."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
from queueing import PAGE, Queue, words

from sitesift.db.tallies import Stage
from sitesift.models.pretrained import Pretrained
from sitesift.models.recipes import default
from sitesift.models.recipes.base import ModelFile, Trained
from sitesift.records import Document, Label, Origin, PseudoLabel, Round, State, Verdict
from sitesift.settings import Settings, load_settings
from sitesift.workers.active import ActiveAnalyser
from sitesift.workers.analyse import Analysis
from sitesift.workers.labelling import Labeller, wish_for
from sitesift.workers.shift import Shift
from sitesift.workers.training import Plan, Training
from sitesift.workers.versions import Versions


class TitleJudge:
    """Knows a label for each title. As the starter it knows none, and calls every page normal."""

    def __init__(self, known):
        self.known = known

    def judge(self, captures):
        labels = [Label(self.known.get(capture.document.title, "normal")) for capture in captures]
        return [
            Verdict(State.OK, ("its title",), label, 0.9, scores={"html": {label: 0.9}, "image": None})
            for label in labels
        ]


class TitleRecipe:
    reads_whole_screen = False

    def __init__(self):
        self.lessons = []
        self.meanwhile = lambda: None
        self.corrupt = {}

    def labels_needed(self, options):
        return {Label.NORMAL: 5, Label.GAMBLING: 5}

    def train(self, lesson, pretrained, progress):
        self.lessons.append(lesson)
        self.meanwhile()
        votes = defaultdict(Counter)
        for sample in lesson.labelled:
            votes[sample.capture.document.title][sample.label] += 1
        known = {title: counts.most_common(1)[0][0] for title, counts in votes.items()} | self.corrupt
        guesses = [
            PseudoLabel(sample.id, 1, label, {"html": (label, np.float32(0.5)), "image": None})
            for sample in lesson.unlabelled
            if (label := known.get(sample.capture.document.title))
        ]
        taken = Counter(guess.label for guess in guesses)
        rounds = [
            Round(n, "test", dict(taken), {"html": 0.8, "fused": 0.9}) for n in range(lesson.rounds + 1)
        ]
        return Trained(ModelFile("default", {"padding": np.arange(500)}, {"known": known}), rounds, guesses)

    def load(self, model, pretrained, *, full_ocr):
        return TitleJudge({} if model.recipe == "starter" else model.facts["known"])


def pretrained_with(**parts):
    pretrained = Pretrained(Settings(device="cpu"), 1)
    vars(pretrained).update(parts)
    return pretrained


def stand_in(monkeypatch):
    recipe = TitleRecipe()
    monkeypatch.setattr(default, "RECIPE", recipe)
    monkeypatch.setattr(Pretrained, "load", lambda *_: pretrained_with(text=None, image=None, ocr=None))
    return recipe


def prose(seed):
    return words(seed, 40)


class School(Queue):
    def __init__(self, engine, recipe):
        super().__init__(engine)
        self.recipe, self.settings, self.versions = recipe, load_settings(), Versions(engine)
        self.analyser = ActiveAnalyser(engine, self.settings, Pretrained.load(self.settings, 1))
        self.said = []

    def crawl(self, title, count, label=None, text=None):
        """Each site has a text of its own, unless they are mirrors of `text`."""
        first = self.sql("SELECT count(*) FROM sites")[0][0]
        urls = [f"https://site{number}.example/" for number in range(first, first + count)]
        self.add(*urls)
        for job in self.claim(count, Stage.CAPTURE):
            document = Document(title, visible_text=text or prose(job.url))
            self.store(job, replace(PAGE, document=document, screenshot=b""))
        self.analyse()
        if label:
            list(Labeller(self.engine, Origin.IMPORT, "test").grant([wish_for(url, label) for url in urls]))
        return urls

    def label_some(self):
        self.crawl("bakery", 10, Label.NORMAL)
        self.crawl("casino", 10, Label.GAMBLING)

    def analyse(self):
        with Shift(self.engine, "analyse", None) as shift:
            analysis = Analysis(shift, self.analyser)
            while analysis.do_batch():
                pass

    def train(self, **plan):
        return Training(self.versions, self.settings, Plan(**plan), lambda *_: None, self.said.append).run()

    def frozen(self):
        return {url for (url,) in self.sql("SELECT url FROM label_history WHERE frozen")}


@pytest.fixture(name="school")
def school_fixture(engine, monkeypatch):
    return School(engine, stand_in(monkeypatch))
