"""One network for each view, and a majority vote."""

from collections.abc import Sequence

from sitesift.models.published.fusing import Fused, vote
from sitesift.models.published.options import Options
from sitesift.models.published.recipe import PublishedRecipe, Views, Weights
from sitesift.models.published.views import Opinions, build_view
from sitesift.records import Label


class VotingRecipe[Chosen: Options](PublishedRecipe[Chosen]):
    usual_rounds = 3

    def view_names(self, options: Chosen) -> Sequence[str]:
        return ("html", "image", "ocr")

    def build(self, options: Chosen, labels: Sequence[Label], *, to_train: bool) -> Views:
        return {n: build_view(n, options, labels, to_train=to_train) for n in self.view_names(options)}

    def fuse(self, opinions: Opinions, weights: Weights, options: Chosen) -> Fused:
        return vote(opinions)
