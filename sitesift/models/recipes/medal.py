"""MEDAL: the better views teach the weaker ones, then all three tri-train."""

from pydantic import Field

from sitesift.models.published.options import Options
from sitesift.models.published.recipe import Views
from sitesift.models.published.voting import VotingRecipe
from sitesift.models.recipes.base import Lesson
from sitesift.models.training.rounds import Rounds


class MedalOptions(Options):
    target: float = Field(default=0.95, ge=0, le=1)
    repeats: int = Field(default=3, ge=0, le=100)


class Medal(VotingRecipe[MedalOptions]):
    name, options = "medal", MedalOptions

    def teach(self, rounds: Rounds, views: Views, lesson: Lesson, options: MedalOptions) -> None:
        rounds.start()
        if lesson.rounds:
            rounds.assist(options.target, options.repeats)
            rounds.tri_train(lesson.rounds)


RECIPE = Medal()
