"""The command on files and SQLite, with the starter model."""

import csv
import io
import signal
import subprocess

import pytest

from monitor.cli.daemon import DEMO_NEWS
from tests.support.news import COMPANIES, QUIET, default_notice, jsonl, reprints
from tests.support.servers import free_port
from tests.support.waiting import eventually


@pytest.fixture
def news(harte):
    def write(items, name="news.jsonl"):
        with (harte.folder / name).open("ab") as file:
            file.write(jsonl(items))
        return name

    return write


def test_the_demo_alerts_and_touches_nothing_real(harte, webhook):
    harte.set(alerts__webhook_url=webhook.url, database__url="sqlite:///real.db")
    demo = harte("demo")
    assert "债务违约" in demo.stdout
    assert "200 articles" in demo.stderr
    assert webhook.accepted == []
    assert not (harte.folder / "real.db").exists()


def test_classify_gives_a_line_an_item_in_order(harte, news):
    items = [{"id": "n1", "text": default_notice()}, b"{broken", {"id": "n3", "title": QUIET}]
    alert, broken, quiet = harte.rows("classify", news(items))
    assert (alert["id"], alert["route"], alert["primary"]) == ("n1", "alert", ["credit"])
    assert alert["scores"]["credit"] >= alert["scores"]["debt_default"] > 0.8
    assert (broken["line"], broken["error"][:8]) == (2, "not JSON")
    assert (quiet["id"], quiet["labels"], quiet["route"]) == ("n3", [], "none")
    assert harte.rows("classify", "-", stdin=jsonl(items).decode()) == [alert, broken, quiet]


def test_an_archive_as_live_alerts_and_a_second_run_adds_nothing(harte, news, webhook):
    harte.set(alerts__webhook_url=webhook.url, log__level="debug")
    items = [item | {"time": "2026-08-19 09:05"} for item in reprints(3)]
    path = news([*items[:20], b"\xff", *items[20:]])
    first = harte("run", "--source", path, "--once", "--as-live")
    status = harte.status()
    assert (status["articles"], status["dead_letters"], status["alerts"]) == (48, 1, 16)
    assert sorted(a["events"][0]["companies"][0]["name"] for a in webhook.accepted) == sorted(
        COMPANIES
    )
    assert first.stderr.count("] alert ") == 16
    assert "hush-hush" not in first.stderr

    harte("run", "--source", path, "--once", "--as-live")
    assert harte.status() == status
    harte("run", "--source", news(items, "renamed.jsonl"), "--once", "--as-live")
    assert harte.status() == status | {"repeats": 48, "messages": 97}
    assert len(webhook.accepted) == 16


def test_an_alert_names_each_company_that_defaults_in_one_article(harte, news, webhook):
    harte.set(alerts__webhook_url=webhook.url)
    text = default_notice("澜舟实业") + "岚岳建工公告，中标项目。" + default_notice("砚川控股")
    harte("run", "--source", news([{"text": text}]), "--once")
    [alert] = webhook.accepted
    assert {c["name"] for c in alert["events"][0]["companies"]} == {"澜舟实业", "砚川控股"}


def test_an_archive_read_late_sends_one_digest(harte, news, webhook):
    harte.set(alerts__webhook_url=webhook.url)
    harte("run", "--source", news(item | {"time": "2026-08-19"} for item in reprints(2)), "--once")
    [digest] = webhook.accepted
    assert (digest["kind"], len(digest["items"])) == ("digest", 16)


def test_a_followed_file_alerts_as_it_grows_and_sigterm_exits_0(harte, news, webhook):
    harte.set(alerts__webhook_url=webhook.url)
    webhook.status = 500
    worker = harte.start("run", "--source", news([{"text": QUIET}]))
    eventually(lambda: "started" in worker.log.read_text())
    news([{"text": default_notice()}])
    eventually(lambda: webhook.refused)
    webhook.status = 200
    eventually(lambda: webhook.accepted)
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(30) == 0
    assert (harte.status()["articles"], harte.status()["outbox_pending"]) == (2, 0)


def test_sigterm_stores_a_batch_that_is_still_open(harte):
    harte.set(batching__max_wait_ms=600_000)
    worker = harte.start("run", "--source", "-", stdin=subprocess.PIPE)
    worker.stdin.write(jsonl([{"text": default_notice()}, {"text": QUIET, "time": "?"}]))
    worker.stdin.flush()
    eventually(lambda: "cannot read a time" in worker.log.read_text())
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(30) == 0
    assert (harte.status()["articles"], harte.status()["alerts"]) == (2, 1)


def test_csv_opens_in_excel_and_holds_no_formula(harte, news):
    item = {"id": "=1+1", "title": '@SUM(1)"违约', "content": default_notice()}
    harte("run", "--source", news([item]), "--once")
    output = harte("events", "--format", "csv", "--label", "debt_default").stdout
    [row] = csv.DictReader(io.StringIO(output))
    assert output.startswith("\ufeff")
    assert (row["article_id"], row["title"]) == ("'=1+1", "'@SUM(1)\"违约")


def test_reviews_and_dead_letters_are_listed(harte):
    harte("run", "--source", "-", "--once", "--as-live", stdin=DEMO_NEWS.read_text() + "oops\n")
    reviews = harte.rows("review", "list", "--limit", 200)
    assert len(reviews) == harte.status()["review_pending"] > 0
    assert all(item["suggestions"] for item in reviews)
    [letter] = harte.rows("dead-letters", "list")
    assert (letter["origin"], letter["preview"]) == ("stdin:201", "oops")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["events", "--label", "debt_defualt"], "label 'debt_defualt'"),
        (["run"], "give --source"),
        (["run", "--source", "missing.jsonl"], "missing.jsonl: no such file"),
        (["classify", "missing.jsonl"], "missing.jsonl: No such file"),
        (["classify", "-", "--model", "."], "not a model folder"),
        (["publish", "-"], "kafka.bootstrap_servers"),
        (["--config", "missing.yaml", "status"], "missing.yaml"),
    ],
)
def test_a_mistake_gets_a_clear_error(harte, arguments, cause):
    assert cause in harte(*arguments, status=1).stderr


def test_a_database_that_is_down_is_reported_without_its_password(harte):
    harte.set(database__url=f"postgresql://me:hush-hush@127.0.0.1:{free_port()}/harte")
    error = harte("status", status=1).stderr
    assert "cannot use the database" in error
    assert "hush-hush" not in error
