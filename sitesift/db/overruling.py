"""Writes a real label over the model's in a verdict, so that every view and count has it at no cost."""

from collections.abc import Mapping
from typing import Any

from sitesift.db.clauses import AnyRow
from sitesift.records import Label, Origin

OVERRULED = ("label", "confidence", "needs_review", "tampered", "findings", "reasons")
GIVERS = {Origin.PERSON: "a person", Origin.IMPORT: "an import"}


def model_said(verdict: AnyRow) -> Mapping[Any, Any]:
    """The columns in OVERRULED as the model wrote them, whatever label stands in for it."""
    said: Mapping[Any, Any] = verdict.overruled or verdict._mapping
    return said


def overrule(verdict: Mapping[Any, Any], label: str | None, origin: str | None) -> dict[str, Any]:
    """The columns that change. With no label, the model's come back. A page with a state stays unlabelled."""
    said = verdict.get("overruled") or {name: verdict[name] for name in OVERRULED}
    if label is None or said["label"] is None:
        return said | {"origin": None, "overruled": None}
    # An operator is not a victim.
    findings = said["findings"] if label == Label.NORMAL else []
    reason = f"labelled {label} by {GIVERS[Origin(str(origin))]}; the model said {said['label']}"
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
