"""The rules that come on top of the views' odds: what excuses a page, and what sends it to a person."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sitesift.models.fusion import EXCUSED, Odds, SeenPicture, fuse, pool
from sitesift.models.passages import size_of
from sitesift.models.tampering.inspector import Inspection
from sitesift.models.views.html import PageText
from sitesift.records import Label

# Beside this many harmless words, bad pictures or links may be an intruder's or an advertiser's.
OWN_SUBJECT = 60
# A report names its subject in its heading, or this often; a short one, once in so many words.
MENTIONS, WORDS_PER_MENTION = 3, 150
VICTIM = "apart from what was planted in it, the page is harmless"


@dataclass(frozen=True, eq=False)
class Case:
    page: PageText
    inspection: Inspection
    html: Odds
    """The html view's opinion."""
    text: Odds
    """That of the page's own words alone."""
    pictures: Sequence[SeenPicture]

    @cached_property
    def document(self) -> Odds:
        """A victim is not an operator."""
        return replace(self.html, bad=EXCUSED) if self._flagged_for_what_was_planted else self.html

    @cached_property
    def odds(self) -> Odds:
        """A bad picture may illustrate a report, or be an intruder's."""
        excused = self._is_a_report or (self.inspection.hides_links and self._has_own_subject)
        pictures = pool([picture.odds for picture in self.pictures])
        if pictures and pictures.bad > self.document.bad and self._only_sounds_adult:
            return pictures
        return fuse(self.document, pictures, excused=excused)

    def doubts(self) -> Iterator[str]:
        """Why a person should look, whatever the odds."""
        if self.odds.label is Label.NORMAL:
            if self._flagged_for_what_was_planted:
                yield VICTIM
        elif self._has_own_subject or (self.page.discussion and self.document.label is Label.NORMAL):
            yield "its own text is harmless, so it may be hacked or only carry advertisements"

    @property
    def unproven(self) -> bool:
        return self.odds is self.document and self.page.leaves_unproven(self.odds.label)

    @property
    def _is_a_report(self) -> bool:
        """A long page that names the subject in passing has no cause to show a picture of it."""
        page = self.page
        due = min(MENTIONS, size_of(page.whole.words) / WORDS_PER_MENTION)
        dwells = page.heading.terms["general"] or page.whole.terms["general"].total() >= due
        return page.on_topic and bool(dwells)

    @property
    def _only_sounds_adult(self) -> bool:
        """An age gate's few words read like porn, whatever is behind it."""
        is_brief = size_of(self.page.whole.words) < OWN_SUBJECT
        return is_brief and self.document.label is Label.PORN and self.page.leaves_unproven(Label.PORN)

    @property
    def _has_own_subject(self) -> bool:
        return self.text.bad < 0.5 and size_of(self.page.whole.words) >= OWN_SUBJECT

    @property
    def _flagged_for_what_was_planted(self) -> bool:
        """Planted links make a page look like a link farm. Only a title makes it read as an operator's."""
        explained = self.html.label is Label.ATTRACTION or self.text.bad < 0.5 or self.inspection.retitled
        return self.html.label is not Label.NORMAL and self.inspection.victim and explained
