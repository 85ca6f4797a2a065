"""Alembic's entry point. schema.py passes in a connection that already holds the lock."""

from alembic import context

from sitesift.db.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
