"""Alembic's entry point. `monitor.store.database.migrate` supplies the connection and the lock."""

from alembic import context

from monitor.store.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table="harte_version",
)
with context.begin_transaction():
    context.run_migrations()
