"""Writes the starter model's train.jsonl, calibration.jsonl and unlabelled.jsonl.

python scripts/starter/rows.py DATA OUT

The last three days of the feed are kept whole for calibration, so that no reprint of one of their
stories is trained on. extra_labels.tsv and taken_as_quiet.txt name feed items by a digest of
their ids. The second lists items of those days that a linear model found surely quiet.
"""

import csv
import gzip
import hashlib
import json
import sys
from pathlib import Path

HERE = Path(__file__).parent
CALIBRATION_FROM = "2026-07-29"
LONGEST = 300


def table(path):
    with path.open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            yield row | {field: row[field].split() for field in ("labels", "negated")}


def feed_rows(feed):
    news = {hashlib.sha256(item["id"].encode()).hexdigest()[:12]: item for item in feed}
    quiet = (HERE / "taken_as_quiet.txt").read_text().split()
    for row in (
        *table(HERE / "extra_labels.tsv"),
        *({"id_sha256": q, "labels": []} for q in quiet),
    ):
        item = news[row["id_sha256"]]
        title, body = item["title"].strip(), item["content"].strip()
        text = body if title in body else f"{title}。{body}"
        yield row | {"text": text[:LONGEST], "published_at": item["published_at"]}


def main(data, out):
    rows = [json.loads(line) for line in (data / "risk/train.jsonl").read_bytes().splitlines()]
    with gzip.open(data / "stream/may_to_july.jsonl.gz") as lines:
        feed = sorted(map(json.loads, lines), key=lambda item: item["published_at"])
    rows += feed_rows(feed)
    rows += [row for path in sorted(HERE.glob("written/*.tsv")) for row in table(path)]
    out.mkdir(parents=True, exist_ok=True)
    files = (("train", rows, False), ("calibration", rows, True), ("unlabelled", feed, False))
    for name, items, late in files:
        chosen = [r for r in items if ((r.get("published_at") or "") >= CALIBRATION_FROM) == late]
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in chosen)
        (out / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
