import os
import uuid
from contextlib import closing

import psycopg
import pytest
from hypothesis import settings
from sqlalchemy import make_url

from harte_core import Classifier
from monitor.config import Settings
from monitor.store.database import migrate, open_engine
from tests.support import servers
from tests.support.command import Harte
from tests.support.webhook import Webhook

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# A developer's own settings must not point a test at a real server.
for variable in [name for name in os.environ if name.startswith("HARTE_")]:
    del os.environ[variable]


@pytest.fixture(scope="session")
def kafka():
    with servers.kafka() as address:
        yield address


@pytest.fixture(scope="session")
def postgresql_server():
    with servers.postgresql() as url:
        yield url


@pytest.fixture(scope="session")
def redis_url():
    with servers.redis() as url:
        yield url


@pytest.fixture
def name():
    """For a database, topic or prefix that no other test uses."""
    return f"t{uuid.uuid4().hex[:12]}"


@pytest.fixture
def postgresql_url(postgresql_server, name):
    with psycopg.connect(postgresql_server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return make_url(postgresql_server).set(database=name).render_as_string(hide_password=False)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/harte.db"
    return request.getfixturevalue("postgresql_url")


@pytest.fixture
def connect():
    """Opens a URL's record, migrated."""
    engines = []

    def open_record(url):
        engines.append(engine := open_engine(Settings(database={"url": url})))
        migrate(engine)
        return engine

    yield open_record
    for engine in engines:
        engine.dispose()


@pytest.fixture
def engine(connect, database_url):
    return connect(database_url)


@pytest.fixture
def webhook():
    with closing(Webhook()) as hook:
        yield hook


@pytest.fixture
def harte(tmp_path):
    with closing(Harte(tmp_path)) as command:
        yield command


@pytest.fixture(scope="session")
def starter():
    return Classifier.load(device="cpu")
