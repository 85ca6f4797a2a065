"""The public views, which docs/sql.md describes column by column."""

from alembic import op

revision = "0002"
down_revision = "0001"

FIELDS = """url, final_url, state, label, confidence, needs_review, tampered, cloaked, scanned_at, ip, list,
    title, scores, reasons, findings, model, http_status, chain, certificate_error, host, archive"""

EACH_FINDING = {
    "sqlite": ("json_each(s.findings) AS f", "json_extract(f.value, '$.{}')"),
    "postgresql": ("jsonb_array_elements(s.findings) AS f", "f.value ->> '{}'"),
}


def upgrade() -> None:
    each, field = EACH_FINDING[op.get_bind().dialect.name]
    finding = ", ".join(
        f"{field.format(name)} AS {name}" for name in ("kind", "label", "text", "target", "hidden")
    )
    views = {
        "verdict_history": """
            SELECT s.url, c.final_url, v.state, v.label, v.confidence, v.needs_review, v.tampered, v.cloaked,
                c.scanned_at, c.ip, c.list, c.title, v.scores, v.reasons, v.findings, v.model,
                c.status AS http_status, c.chain, c.certificate_error, s.host, c.archive,
                v.is_current, c.site_id, v.id AS verdict_id
            FROM sites s JOIN captures c ON c.site_id = s.id JOIN verdicts v ON v.capture_id = c.id""",
        "labelled_sites": f"SELECT {FIELDS} FROM verdict_history WHERE is_current",
        "tampered_sites": f"SELECT {FIELDS} FROM labelled_sites WHERE tampered",
        "findings": f"SELECT s.url, s.host, s.scanned_at, {finding} FROM tampered_sites s, {each}",
        "queue_status": """
            SELECT list,
                CAST(SUM(CASE WHEN stage IN ('capture', 'replay') THEN count ELSE 0 END) AS BIGINT)
                    AS to_capture,
                CAST(SUM(CASE WHEN stage = 'analyse' THEN count ELSE 0 END) AS BIGINT) AS to_analyse,
                CAST(SUM(CASE WHEN stage = 'done' THEN count ELSE 0 END) AS BIGINT) AS done
            FROM tallies GROUP BY list HAVING SUM(count) > 0""",
        "model_history": "SELECT version, recipe, added_at FROM models",
    }
    for name, query in views.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
