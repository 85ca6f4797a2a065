"""Plain tri-training: MEDAL without mutual assistance."""

from sitesift.models.published.options import Options
from sitesift.models.published.recipe import Views
from sitesift.models.published.voting import VotingRecipe
from sitesift.models.recipes.base import Lesson
from sitesift.models.training.rounds import Rounds


class TriTraining(VotingRecipe[Options]):
    name, options = "tri-training", Options

    def teach(self, rounds: Rounds, views: Views, lesson: Lesson, options: Options) -> None:
        rounds.start()
        rounds.tri_train(lesson.rounds)


RECIPE = TriTraining()
