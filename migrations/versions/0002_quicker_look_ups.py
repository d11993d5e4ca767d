"""An index for counting late articles, and the columns by which an alert's story is looked up."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_index("ix_articles_late", "articles", ["late"])
    op.add_column("alerts", sa.Column("normal", sa.Text))
    op.add_column("alerts", sa.Column("subject", sa.Text))
