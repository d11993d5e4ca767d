"""Prints the starter model's extra training rows: extra_labels.tsv, joined to the news it labels.

python scripts/starter/extra_rows.py DATA/stream/may_to_july.jsonl.gz > extra.jsonl
"""

import csv
import gzip
import hashlib
import json
import sys
from pathlib import Path


def main(archive: str) -> None:
    with gzip.open(archive) as lines:
        items = map(json.loads, lines)
        news = {hashlib.sha256(item["id"].encode()).hexdigest()[:12]: item for item in items}
    with Path(__file__).with_name("extra_labels.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            title, body = (news[row["id_sha256"]][field].strip() for field in ("title", "content"))
            labelled = {
                "text": body if title in body else f"{title}。{body}",
                "labels": row["labels"].split(),
                "negated": row["negated"].split(),
                "rumour": row["rumour"] == "1",
            }
            print(json.dumps(labelled, ensure_ascii=False))


if __name__ == "__main__":
    main(sys.argv[1])
