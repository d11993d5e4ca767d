"""From publishing an item on Kafka until its alert reaches a webhook."""

import time
from contextlib import closing

import numpy as np
from kafka import KafkaProducer

from benchmarks.speed.news import News
from benchmarks.speed.rig import Rig, offered
from benchmarks.speed.timing import table
from tests.support.news import default_notice, jsonl
from tests.support.waiting import eventually
from tests.support.webhook import Webhook

_ITEMS_A_SECOND = 20
_ITEMS = 4000


def report(news: News, rig: Rig) -> None:
    with table("", "ms") as row:
        for store in ("SQLite", "PostgreSQL"):
            with rig.harte(store) as harte, closing(Webhook()) as webhook:
                harte.set(alerts__webhook_url=webhook.url)
                (first := harte.folder / "first.jsonl").write_bytes(
                    jsonl([{"id": "first", "text": default_notice()}])
                )
                source = offered(harte, first)
                started = time.monotonic()
                harte.start("run", "--as-live", *(["--source", source] if source else []))
                taken = eventually(lambda: webhook.arrivals.pop("first", None)) - started
                row(f"from the start to the first alert, on {store}", f"{1000 * taken:.0f}")
                if not source:
                    sent = _publish(news, harte.env)
                    eventually(lambda: harte.status()["articles"] > len(sent))  # noqa: B023
                    eventually(lambda: not harte.status()["outbox_pending"])
                    waits = [at - sent[name] for name, at in webhook.arrivals.items()]
        for share in (50, 99, 100):
            name = f"from publishing to the webhook, p{share} of {len(waits)} alerts"
            row(name, f"{1000 * np.percentile(waits, share):.0f}")


def _publish(news: News, env: dict[str, str]) -> dict[str, float]:
    """Items at random moments, as feeds send them. Returns when each left, by its id."""
    count, topic = min(_ITEMS, len(news)), env["HARTE_KAFKA__TOPICS"]
    moments = np.random.default_rng(0).exponential(1 / _ITEMS_A_SECOND, count).cumsum()
    sent = {}
    servers = env["HARTE_KAFKA__BOOTSTRAP_SERVERS"]
    with closing(KafkaProducer(bootstrap_servers=servers, linger_ms=0)) as producer:
        producer.partitions_for(topic)
        moments += time.monotonic() + 1
        for number, (line, moment) in enumerate(zip(news.laps(count), moments, strict=True)):
            time.sleep(max(moment - time.monotonic(), 0))
            sent[f"0-{number}"] = time.monotonic()
            producer.send(topic, line)
        time.sleep(1)
    return sent
