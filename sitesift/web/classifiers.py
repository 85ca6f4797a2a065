"""The classifiers behind the API. Each is loaded when first asked for, so the console starts at once."""

import threading
from collections.abc import Sequence
from typing import Any

from cachetools import TTLCache

from sitesift.models.pretrained import Pretrained
from sitesift.models.tasks.base import Classifier
from sitesift.settings import Settings, cores

KEPT_SECONDS = 60
"""Then it is read again, in case another model was promoted. The encoders stay loaded."""


class Classifiers:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._pretrained = settings, Pretrained(settings, cores())
        self._loaded = TTLCache[str, Classifier[Any, Any]](maxsize=8, ttl=KEPT_SECONDS)
        self._lock = threading.Lock()

    def classify(self, task: str, items: Sequence[Any]) -> list[Any]:
        """One call at a time: the encoders take every core, and are not safe to share between threads."""
        from sitesift.workers.tasks import classifier_for

        with self._lock:
            if (classifier := self._loaded.get(task)) is None:
                classifier = self._loaded[task] = classifier_for(task, self._settings, self._pretrained)
            return classifier.classify(items)
