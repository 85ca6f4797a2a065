"""A cybercrime complaint: the section of the law that it falls under."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sitesift.models.recipes.base import ModelFile, Progress, refuse_options
from sitesift.models.tasks.base import Classifier, Course, Example

if TYPE_CHECKING:
    from sitesift.models.complaints.answers import ComplaintAnswer
    from sitesift.models.pretrained import Pretrained


class ComplaintTask:
    starter = Path(__file__).parents[1] / "starter" / "complaint.safetensors"
    recipes: Sequence[str] = ("default", "ensem-sldr", "voting", "adaboost", "gradient-boosting", "xgboost")
    labels: Sequence[str] | None = None

    def examples(self, items: Sequence[str], labels: Sequence[str], progress: Progress) -> list[Example[str]]:
        from sitesift.models.complaints.words import folded, words_in
        from sitesift.models.families import Member, find_families, fingerprint
        from sitesift.records import Capture, Document, State

        def member(place: int, text: str) -> Member:
            page = Capture("", State.OK, document=Document(visible_text=text))
            return Member(str(place), " ".join(folded(word[0]) for word in words_in(text)), fingerprint(page))

        groups = find_families(member(*each) for each in enumerate(items))
        return list(map(Example, items, labels, groups, strict=True))

    def train(
        self, recipe: str, course: Course[str], pretrained: Pretrained, progress: Progress
    ) -> ModelFile:
        from sitesift.models.complaints.default import DefaultClassifier
        from sitesift.models.complaints.fitting import adapt, signs_with
        from sitesift.models.modelfile import read_model

        refuse_options(course.options)
        progress("Fitting", 0, 1)
        starter = DefaultClassifier.load(read_model(self.starter))
        if recipe == "default":
            return adapt(starter, course.examples, course.seed).as_file()
        from sitesift.models.complaints.published_fitting import fit_published

        return fit_published(recipe, course.examples, signs_with(starter.signs, course.examples), course.seed)

    def load(self, model: ModelFile, pretrained: Pretrained) -> Classifier[str, ComplaintAnswer]:
        from sitesift.models.complaints.default import DefaultClassifier

        if model.recipe == "default":
            return DefaultClassifier.load(model)
        from sitesift.models.complaints.published import PublishedClassifier

        return PublishedClassifier.load(model)


TASK = ComplaintTask()
