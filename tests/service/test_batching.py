from hypothesis import given
from hypothesis import strategies as st

from monitor.config import BatchSettings
from monitor.pipeline.batching import Batcher
from tests.support.news import message


def test_the_deadline_runs_from_the_first_message():
    now = 0.0
    batcher = Batcher(BatchSettings(max_wait_ms=50), lambda: now)
    batcher.add(message({"text": "甲"}))
    now = 0.049
    batcher.add(message({"text": "乙"}))
    assert batcher.take() is None
    now = 0.05
    assert len(batcher.take().articles) == 2
    assert not batcher


def test_a_full_batch_does_not_wait():
    batcher = Batcher(BatchSettings(max_tokens=100), lambda: 0.0)
    for _ in range(3):
        batcher.add(message({"text": "字" * 40}))
    assert batcher.take().tokens == 80
    assert batcher.take() is None


@given(st.lists(st.integers(0, 300), max_size=30), st.integers(1, 400))
def test_batches_keep_every_message_in_order_within_the_budget(lengths, budget):
    messages = [message({"text": "字" * n}, offset) for offset, n in enumerate(lengths)]
    batcher = Batcher(BatchSettings(max_tokens=budget))
    for each in messages:
        batcher.add(each)
    batches = list(iter(lambda: batcher.take(early=True), None))
    assert [each for batch in batches for each in batch.messages] == messages
    for batch in batches:
        assert batch.tokens <= budget or len(batch.messages) == 1
        assert len(batch.articles) + len(batch.unreadable) == len(batch.messages)
