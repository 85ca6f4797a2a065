"""An assessment as one HTML file, with no script and nothing to fetch or follow."""

import base64
import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from sitesift.logs import printable
from sitesift.models import evaluation
from sitesift.models.assessment import Assessment
from sitesift.models.pictures import FIRST_SCREEN, Screenshot
from sitesift.records import Capture, Label

TEMPLATE = Path(__file__).with_name("report.html")
THUMBNAIL = (240, 150)


def render_report(assessment: Assessment, capture_at: Callable[[int], Capture], notes: Sequence[str]) -> str:
    results = assessment.results
    mistakes = []
    for place in assessment.worst_mistakes():
        result, capture = results[place], capture_at(place)
        shown = capture.screenshot and Label.PORN not in (result.truth, result.label)
        mistakes.append((result, assessment.verdicts[place], capture, _thumbnail(capture) if shown else None))
    curves = defaultdict(list)
    for place, each in enumerate(assessment.rounds):
        for name, score in each.scores.items():
            curves[name].append((place, score))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["printable"] = printable
    counts = evaluation.confusion(results)
    return environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        assessment=assessment,
        notes=notes,
        families=len({result.group for result in results}),
        flags=[
            evaluation.estimate(figure, results) for figure in (evaluation.caught, evaluation.false_alarms)
        ],
        columns=[*Label, evaluation.NO_LABEL],
        confusion=[(label, row) for label, row in zip(Label, counts.tolist(), strict=True) if any(row)],
        wrong=len(results) - int(counts.trace()),
        bins=evaluation.calibration(results),
        calibration_error=evaluation.calibration_error(results),
        curves=curves,
        lowest=min(int(min((score for curve in curves.values() for _, score in curve), default=0) * 5), 4)
        / 5,
        mistakes=mistakes,
    )


def _thumbnail(capture: Capture) -> str:
    image = Screenshot(capture).whole(FIRST_SCREEN).image
    image.thumbnail(THUMBNAIL)
    image.save(jpeg := io.BytesIO(), "JPEG")
    return base64.b64encode(jpeg.getvalue()).decode()
