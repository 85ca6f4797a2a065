"""Co-training: each of two views labels the pool for the other."""

from collections.abc import Sequence
from typing import Literal

from sitesift.models.published.options import Options
from sitesift.models.published.recipe import Views
from sitesift.models.published.voting import VotingRecipe
from sitesift.models.recipes.base import Lesson
from sitesift.models.training.rounds import Rounds


class CoTrainingOptions(Options):
    views: Literal["html+image", "html+ocr", "image+ocr"] = "image+ocr"


class CoTraining(VotingRecipe[CoTrainingOptions]):
    name, options = "co-training", CoTrainingOptions

    def view_names(self, options: CoTrainingOptions) -> Sequence[str]:
        return options.views.split("+")

    def teach(self, rounds: Rounds, views: Views, lesson: Lesson, options: CoTrainingOptions) -> None:
        first, second = views
        rounds.start()
        for _ in range(lesson.rounds):
            rounds.teach(self.name, {first: [second], second: [first]})


RECIPE = CoTraining()
