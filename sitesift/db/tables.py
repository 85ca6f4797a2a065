"""The tables. They are private: users query the views, which the migrations define."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    UniqueConstraint,
    false,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from sitesift.db.storable import CleanText
from sitesift.records import PAGE

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_name)s_key",
        "ix": "%(table_name)s_by_%(column_0_name)s",
    }
)
Id = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers rows only for INTEGER keys.
Json = JSON().with_variant(JSONB, "postgresql")
OptionalJson = JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")
Time = DateTime(timezone=True)


def _partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


sites = Table(
    "sites",
    metadata,
    Column("id", Id, primary_key=True),
    # PostgreSQL cannot hold a long URL in a unique index.
    Column("url_hash", LargeBinary, nullable=False, unique=True),
    Column("url", CleanText, nullable=False),
    Column("host", CleanText, nullable=False, index=True),
    Index("sites_by_url", "url", postgresql_using="hash"),
)

# A row is unfinished work. Times in the queue are seconds since 1970, by the database's clock.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("site_id", ForeignKey("sites.id"), nullable=False),
    Column("archive", CleanText, nullable=False),
    Column("bare", Boolean, nullable=False),
    Column("list", CleanText, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("run", CleanText, comment="The scan that waits for it, if any"),
    Column("stage", CleanText, nullable=False),
    Column("booked", Boolean, nullable=False, comment="`due_at` is its turn at a busy host"),
    Column("due_at", Double, nullable=False),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("crashes", Integer, nullable=False, server_default="0"),
    Column("capture_id", ForeignKey("captures.id")),
    Column("worker", CleanText),
    Column("token", CleanText),
    Column("lease_until", Double),
    Column("refresh", Boolean, nullable=False, server_default=false()),  # See refresh.py.
    # See visits.py.
    Column("all_profiles", Boolean, nullable=False, server_default=false()),
    Column("profile", CleanText, nullable=False, server_default="desktop"),
    Column("visit_group", BigInteger),
    UniqueConstraint("site_id", "archive"),
    CheckConstraint("(stage = 'analyse') = (capture_id IS NOT NULL)", name="analysis_has_a_capture"),
    CheckConstraint("(token IS NULL) = (lease_until IS NULL)", name="token_has_a_lease"),
    Index("jobs_in_order", "stage", "priority", "booked", "due_at", "id"),
    _partial_index(
        "jobs_of_run", "run", "stage", "priority", "booked", "due_at", "id", where="run IS NOT NULL"
    ),
    _partial_index("jobs_leased", "lease_until", where="lease_until IS NOT NULL"),
    _partial_index("jobs_by_capture_id", "capture_id", where="capture_id IS NOT NULL"),
)

# The pace of hosts that are being visited; see pacing.py.
hosts = Table(
    "hosts",
    metadata,
    Column("name", CleanText, primary_key=True),
    Column("delay", Double, nullable=False),
    Column("next_at", Double, nullable=False),
    Column("lane", CleanText, nullable=False),
    Column("booked_until", Double, nullable=False),
)

blobs = Table(
    "blobs",
    metadata,
    Column("sha256", LargeBinary, primary_key=True),
    Column("deflated", LargeBinary, nullable=False),
)

captures = Table(
    "captures",
    metadata,
    Column("id", Id, primary_key=True),
    Column("site_id", ForeignKey("sites.id"), nullable=False, index=True),
    Column("archive", CleanText, nullable=False),
    Column("list", CleanText, nullable=False),
    Column("route", CleanText, nullable=False, comment="A digest of the network settings of the visit"),
    Column("scanned_at", Time, nullable=False),
    Column("final_url", CleanText, nullable=False),
    Column("state", CleanText, nullable=False),
    Column("notes", Json, nullable=False),
    Column("status", Integer),
    Column("ip", CleanText),
    Column("chain", Json, nullable=False),
    Column("certificate_error", CleanText),
    Column("dead_end", CleanText),
    Column("passing", Boolean, nullable=False),
    Column("title", CleanText, nullable=False),
    Column("document", ForeignKey("blobs.sha256")),
    Column("html", ForeignKey("blobs.sha256")),
    Column("screenshot", ForeignKey("blobs.sha256")),
    Column("bare", Boolean, nullable=False, server_default=false()),
    Column("screen_lines", OptionalJson),
    Column("purged", Boolean, nullable=False, server_default=false()),
    Column("profile", CleanText, nullable=False, server_default="desktop"),
    # Where all profiles were asked for: the id of the desktop's capture.
    Column("visit_group", BigInteger),
    _partial_index("captures_by_visit_group", "visit_group", where="visit_group IS NOT NULL"),
    Index("captures_by_list", "list", "id"),
    _partial_index("captures_by_document", "document", where="document IS NOT NULL"),
    _partial_index("captures_by_html", "html", where="html IS NOT NULL"),
    _partial_index("captures_by_screenshot", "screenshot", where="screenshot IS NOT NULL"),
)

UNPROVEN = "unproven"
"""The route of a failure that may have been our own. It matches no scan's, so the next one tries again."""

VISIT = func.coalesce(captures.c.visit_group, captures.c.id)
"""The same for the captures that are judged together."""

verdicts = Table(
    "verdicts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("site_id", ForeignKey("sites.id"), nullable=False),
    Column("capture_id", ForeignKey("captures.id"), nullable=False, index=True),
    Column("is_current", Boolean, nullable=False),
    Column("judged_at", Time, nullable=False),
    Column("state", CleanText, nullable=False),
    Column("label", CleanText),
    Column("confidence", Double),
    Column("needs_review", Boolean, nullable=False),
    Column("tampered", Boolean, nullable=False),
    Column("cloaked", Boolean),
    Column("scores", Json, nullable=False),
    Column("reasons", Json, nullable=False),
    Column("findings", Json, nullable=False),
    Column("ocr", Json, nullable=False),
    Column("model", ForeignKey("models.version")),
    # Set while a real label stands in for the model's; see overruling.py.
    Column("origin", CleanText),
    Column("overruled", OptionalJson),
    # Whether the export rules have seen it, and why they sent it to review; see following.py.
    Column("followed", Boolean, nullable=False, server_default=false()),
    Column("held", CleanText),
    # Null until it has been compared with others, and 0 if it is like none.
    Column("mirror_group", BigInteger),
    Index("verdicts_by_judged_at", "judged_at", "id"),
    _partial_index("verdicts_by_label", "label", "capture_id", where="is_current"),
    _partial_index("verdicts_by_state", "state", "capture_id", where="is_current"),
    _partial_index("verdicts_by_mirror", "mirror_group", "capture_id", where="is_current"),
    _partial_index("verdicts_tampered", "capture_id", where="is_current AND tampered"),
    _partial_index("verdicts_cloaked", "capture_id", where="is_current AND cloaked"),
    _partial_index("verdicts_overruled", "capture_id", where="is_current AND origin IS NOT NULL"),
    _partial_index("verdicts_in_doubt", "confidence", "capture_id", where="is_current AND needs_review"),
    _partial_index("verdicts_to_review", "capture_id", where="is_current AND needs_review"),
    _partial_index("verdicts_held", "capture_id", where="is_current AND needs_review AND held IS NOT NULL"),
    _partial_index("verdicts_to_follow", "id", where="is_current AND NOT followed AND label <> 'normal'"),
    CheckConstraint("(state = 'ok') = (label IS NOT NULL)", name="state_is_not_topic"),
    Index(
        "one_current_verdict",
        "site_id",
        unique=True,
        sqlite_where=text("is_current"),
        postgresql_where=text("is_current"),
    ),
)

# What the model last made of each capture of a visit group, taken alone.
sightings = Table(
    "sightings",
    metadata,
    Column("capture_id", ForeignKey("captures.id"), primary_key=True, autoincrement=False),
    Column("state", CleanText, nullable=False),
    Column("label", CleanText),
    Column("confidence", Double),
    Column("tampered", Boolean, nullable=False),
    Column("scores", Json, nullable=False),
)

# One command's `--discover`, with what is left of its budget; see frontier.py.
discoveries = Table(
    "discoveries",
    metadata,
    Column("id", CleanText, primary_key=True),
    Column("is_scan", Boolean, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("budget", Integer, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("max_age", Double, nullable=False),
    Column("all_profiles", Boolean, nullable=False),
    Column("used_at", Double, nullable=False),
)

# The pages of a discovery, in the order found. A pending one has yet to have its links followed.
frontier = Table(
    "frontier",
    metadata,
    Column("id", Id, primary_key=True),
    Column("discovery", ForeignKey("discoveries.id"), nullable=False),
    Column("site_id", ForeignKey("sites.id"), nullable=False),
    Column("archive", CleanText, nullable=False),
    Column("owner", CleanText, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("pending", Boolean, nullable=False),
    Index("frontier_by_discovery", "discovery", "owner"),
    _partial_index("frontier_pending", "discovery", "id", where="pending"),
)

# Who links to whom.
leads = Table(
    "leads",
    metadata,
    Column("id", Id, primary_key=True),
    Column("site_id", ForeignKey("sites.id"), nullable=False, index=True),
    Column("target", CleanText, nullable=False),
    Column("owner", CleanText, nullable=False),
    Column("kind", CleanText, nullable=False),
    Column("text", CleanText, nullable=False),
    Column("outcome", CleanText, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("seen_at", Time, nullable=False),
    Index("leads_by_owner", "owner", "id"),
)

models = Table(
    "models",
    metadata,
    Column("version", CleanText, primary_key=True),
    Column("recipe", CleanText, nullable=False),
    Column("added_at", Time, nullable=False),
    Column("parent", CleanText),
    Column("reads_whole_screen", Boolean, nullable=False, server_default=false()),
    Column("is_active", Boolean, nullable=False, server_default=false()),
    Column("task", CleanText, nullable=False, server_default=PAGE),
)

model_parts = Table(
    "model_parts",
    metadata,
    Column("version", ForeignKey("models.version"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)

# A task's last that is not undone holds. With no version it means the starter of the installed release.
promotions = Table(
    "promotions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("version", ForeignKey("models.version")),
    Column("promoted_at", Time, nullable=False),
    Column("undone_at", Time),
    Column("refresh_due", Boolean, nullable=False),
    Column("task", CleanText, nullable=False, server_default=PAGE),
)

# One that gave no model has no version.
trainings = Table(
    "trainings",
    metadata,
    Column("id", Id, primary_key=True),
    Column("started_at", Time, nullable=False),
    Column("newest_capture", BigInteger),
    Column("version", ForeignKey("models.version")),
    Column("decision", CleanText),
    Column("reason", CleanText),
    Column("figures", OptionalJson),
    Column("rounds", OptionalJson),
)

# A row with no label takes back the one before it.
labels = Table(
    "labels",
    metadata,
    Column("id", Id, primary_key=True),
    Column("site_id", ForeignKey("sites.id"), nullable=False, index=True),
    Column("is_current", Boolean, nullable=False),
    Column("label", CleanText),
    Column("site_group", CleanText),
    Column("origin", CleanText, nullable=False),
    Column("source", CleanText, nullable=False),
    Column("labelled_at", Time, nullable=False),
    CheckConstraint("label IS NOT NULL OR NOT is_current", name="current_is_a_label"),
    Index(
        "one_current_label",
        "site_id",
        unique=True,
        sqlite_where=text("is_current"),
        postgresql_where=text("is_current"),
    ),
)

# The side that a labelled site was put on when a training first met it.
sides = Table(
    "sides",
    metadata,
    Column("site_id", ForeignKey("sites.id"), primary_key=True, autoincrement=False),
    Column("frozen", Boolean, nullable=False),
)

pseudo_labels = Table(
    "pseudo_labels",
    metadata,
    Column("id", Id, primary_key=True),
    Column("training_id", ForeignKey("trainings.id"), nullable=False, index=True),
    Column("site_id", ForeignKey("sites.id"), nullable=False, index=True),
    Column("round", Integer, nullable=False),
    Column("label", CleanText, nullable=False),
    Column("votes", Json, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("id", CleanText, primary_key=True),
    Column("role", CleanText, nullable=False),
    Column("node", CleanText, nullable=False),
    Column("pid_space", CleanText, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("parent", Integer, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
    Column("done", BigInteger, nullable=False),
    Column("note", CleanText, nullable=False),
)

# Running counts of jobs and current verdicts, so that `status` never counts rows; see tallies.py.
tallies = Table(
    "tallies",
    metadata,
    Column("list", CleanText, primary_key=True),
    Column("stage", CleanText, primary_key=True),
    Column("result", CleanText, primary_key=True),
    Column("shard", Integer, primary_key=True, autoincrement=False),
    Column("count", BigInteger, nullable=False),
)

mirror_marks = Table(
    "mirror_marks",
    metadata,
    Column("mark", BigInteger, primary_key=True, autoincrement=False),
    Column("capture_id", BigInteger, primary_key=True, autoincrement=False, index=True),
)

allowed = Table(
    "allowed",
    metadata,
    Column("name", CleanText, primary_key=True),
    Column("note", CleanText, nullable=False),
    Column("added_at", Time, nullable=False),
)

chores = Table(
    "chores",
    metadata,
    Column("name", CleanText, primary_key=True),
    Column("done_at", Double, nullable=False),
)
