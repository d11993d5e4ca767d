"""The HTTP API of a running worker."""

import re
import signal
import socket
from contextlib import closing

import httpx
import pytest

from monitor.api.app import MAX_BODY_BYTES, MAX_ITEMS
from tests.support.command import Harte
from tests.support.news import QUIET, default_notice, encoded, jsonl
from tests.support.waiting import eventually

ITEMS = [{"id": "a", "text": default_notice()}, {"id": "b"}, {"标题": QUIET}]
JSON = {"Content-Type": "application/json"}


def start(harte, items=()):
    (harte.folder / "news.jsonl").write_bytes(jsonl(items))
    worker = harte.start("run", "--source", "news.jsonl")
    eventually(lambda: "started" in worker.log.read_text())
    return worker


def address(worker):
    return re.search(r"http://127\.0\.0\.1:\d+", worker.log.read_text())[0]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with closing(Harte(tmp_path_factory.mktemp("api"))) as harte:
        url = address(start(harte))
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            yield client


@pytest.mark.parametrize("mode", ["fast", "full"])
def test_it_answers_as_the_command_does(api, harte, mode):
    (harte.folder / "news.jsonl").write_bytes(jsonl(ITEMS))
    answers = api.post("/api/classify", params={"mode": mode}, json=ITEMS).json()
    assert answers == harte.rows("classify", "news.jsonl", "--mode", mode)
    assert [answer.get("route") for answer in answers] == ["alert", None, "none"]


def test_one_item_needs_no_array(api):
    [answer] = api.post("/api/classify", json=ITEMS[0]).json()
    assert (answer["id"], answer["labels"]) == ("a", ["debt_default"])


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (encoded(ITEMS), {"Content-Type": "text/plain"}, 415),
        (encoded(ITEMS), JSON | {"Host": "example.com"}, 400),
        (encoded(ITEMS)[:-1], JSON, 400),
        (encoded([{}] * (MAX_ITEMS + 1)), JSON, 413),
        (b" " * (MAX_BODY_BYTES + 1), JSON, 413),
    ],
    ids=["a form from another site", "another host", "cut short", "too many", "too large"],
)
def test_bad_requests_are_refused(api, body, headers, status):
    assert api.post("/api/classify", content=body, headers=headers).status_code == status
    assert api.post("/api/classify", json=[]).json() == []


def test_the_schema_is_served(api):
    assert list(api.get("/api/openapi.json").json()["paths"]) == ["/api/classify"]


def test_a_worker_whose_port_is_taken_reads_the_news_all_the_same(harte):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        harte.set(http__port=taken.getsockname()[1])
        worker = start(harte, ITEMS[:1])
        eventually(lambda: harte.status()["alerts"])
    assert "http.port" in worker.log.read_text()


def test_an_open_connection_does_not_keep_a_worker_from_stopping(harte):
    worker = start(harte)
    with httpx.Client(base_url=address(worker), trust_env=False) as client:
        assert client.post("/api/classify", json=ITEMS).is_success
        worker.send_signal(signal.SIGTERM)
        assert worker.wait(30) == 0
    assert harte.status()["messages"] == 0
