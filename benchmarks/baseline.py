"""The yardstick: character n-grams and MiniLM on title and body as one bag, under a logistic regression."""

from collections.abc import Sequence

from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from sitesift.models.passages import Encoder
from sitesift.models.training.examples import Example, Origin
from sitesift.records import Document


def bag_of(document: Document) -> str:
    offsite = (link.text for link in document.links if link.offsite and not link.hidden)
    return " ".join((document.title, document.visible_text, *offsite)).strip()[:4000]


class Baseline:
    def __init__(self, examples: Sequence[Example], encoder: Encoder) -> None:
        examples = [example for example in examples if example.origin is not Origin.SNIPPET]
        texts = [bag_of(example.document) for example in examples]
        self._encoder = encoder
        self._ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3), min_df=3, sublinear_tf=True)
        rows = hstack([self._ngrams.fit_transform(texts), encoder.encode(texts)])
        self._learner = LogisticRegression(alpha=0.1, class_weight="balanced", max_iter=300)
        self._learner.fit(rows, [example.label.value for example in examples])

    def label(self, texts: Sequence[str]) -> list[str]:
        rows = hstack([self._ngrams.transform(texts), self._encoder.encode(texts)])
        return [str(label) for label in self._learner.predict(rows)]
