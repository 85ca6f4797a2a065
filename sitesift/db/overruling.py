"""Writes a real label over the model's in a verdict, so that every view and count has it at no cost."""

from collections.abc import Iterable, Mapping
from typing import Any

from sitesift.db.clauses import AnyRow
from sitesift.records import Label, Origin

OVERRULED = ("label", "confidence", "needs_review", "tampered", "findings", "reasons")
GIVERS = {Origin.PERSON: "a person", Origin.IMPORT: "an import"}
DISMISSAL = Origin.PERSON, "not hacked"
"""The origin and source of a label `normal` that also takes away the findings that the page then has."""


def model_said(verdict: AnyRow) -> Mapping[Any, Any]:
    """The columns in OVERRULED as the model wrote them, whatever label stands in for it."""
    said: Mapping[Any, Any] = verdict.overruled or verdict._mapping
    return said


def overrule(
    verdict: Mapping[Any, Any],
    label: str | None,
    origin: str | None,
    dismissed: Iterable[Mapping[str, Any]] = (),
) -> dict[str, Any]:
    """The columns that change. With no label, the model's come back. A page with a state stays unlabelled."""
    said = verdict.get("overruled") or {name: verdict[name] for name in OVERRULED}
    if label is None or said["label"] is None:
        return said | {"origin": None, "overruled": None}
    # An operator is not a victim.
    found = said["findings"] if label == Label.NORMAL else []
    innocent = {(each["target"], each["text"]) for each in dismissed}
    findings = [each for each in found if (each["target"], each["text"]) not in innocent]
    reason = f"labelled {label} by {GIVERS[Origin(str(origin))]}; the model said {said['label']}"
    if len(findings) < len(found):
        reason += f"; findings dismissed: {len(found) - len(findings)}"
    return {
        "label": label,
        "confidence": 1.0,
        "needs_review": False,
        "tampered": bool(findings),
        "findings": findings,
        "reasons": [reason, *said["reasons"]],
        "origin": origin,
        "overruled": said,
    }
