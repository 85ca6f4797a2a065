"""Labels bare texts with the model that is in use."""

from collections.abc import Callable, Sequence

from sitesift.db.engine import is_yet_to_be_made, open_database
from sitesift.models.analyser import Analyser
from sitesift.models.classifier import TextClassifier
from sitesift.models.model import STARTER
from sitesift.models.modelfile import STARTER_RECIPE, read_model
from sitesift.models.pretrained import Pretrained
from sitesift.records import Capture, Document, State, Verdict
from sitesift.settings import Settings, cores
from sitesift.workers.versions import Versions


def text_classifier(settings: Settings) -> Callable[[Sequence[str]], list[Verdict]]:
    if settings.model or is_yet_to_be_made(settings):
        model = read_model(settings.model or STARTER)
    else:
        model = Versions(open_database(settings)).in_use(settings)
    if model.recipe in (STARTER_RECIPE, "default"):
        return TextClassifier.load(model, settings, cores()).classify
    analyser = Analyser(model, Pretrained.load(settings, cores()))
    return lambda texts: analyser.judge(
        [Capture("", State.OK, document=Document(visible_text=t)) for t in texts]
    )
