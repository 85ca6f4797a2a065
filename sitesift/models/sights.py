"""What a starter's heads make of a page, before any rule is applied."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sitesift.models.fusion import SeenPicture
from sitesift.models.heads import Floats
from sitesift.models.images.revising import load_reviser
from sitesift.models.looking import Looker
from sitesift.models.model import Model
from sitesift.models.views.html import PageText, read_pages
from sitesift.models.vocabulary import Vocabulary
from sitesift.models.weighing import Weigher
from sitesift.records import Capture

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained


@dataclass(frozen=True, eq=False)
class Sight:
    page: PageText
    document: Floats
    """The three answers of the html view."""
    text: Floats
    """The same about the page's own words alone."""
    pictures: Sequence[SeenPicture] = ()


class Viewer:
    def __init__(
        self,
        model: Model,
        pretrained: Pretrained,
        vocabulary: Vocabulary,
        *,
        full_ocr: bool = False,
        alone: bool = False,
    ) -> None:
        """`alone` says that no head of the user's will read what it sees. Those need every picture's look."""
        self.model, self.pretrained, self._vocabulary = model, pretrained, vocabulary
        reviser = load_reviser(pretrained.model_for("banner"), pretrained)
        hasty = alone and not (reviser or full_ocr)
        self._looker = Looker(
            Weigher(model, pretrained), pretrained.ocr, reviser, full_ocr=full_ocr, hasty=hasty
        )

    def see(self, captures: Sequence[Capture]) -> list[Sight]:
        pages = read_pages([capture.document for capture in captures], self.pretrained.text, self._vocabulary)
        documents, wholes = self.model.words.judge(pages)
        pictures = self._looker.look_at_all(captures)
        return [Sight(*parts) for parts in zip(pages, documents, wholes[:, :3], pictures, strict=True)]
