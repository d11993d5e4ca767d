"""The peers and the daemon, side by side."""

from functools import partial

from benchmarks.bert import Tokenised
from benchmarks.speed.news import News
from benchmarks.speed.peak import BERT_BASE_PRODUCTS, peak, products_a_token
from benchmarks.speed.peers import Peer, tuned_peers
from benchmarks.speed.rig import ROUTES, Rig, draining
from benchmarks.speed.timing import seconds, table
from harte_core import STARTER, Bundle, Mode
from harte_core.passages import Chooser

_RUNS: tuple[tuple[Mode, str], ...] = (
    ("fast", "SQLite"),
    ("full", "SQLite"),
    ("fast", "PostgreSQL"),
)


def report(news: News, rig: Rig) -> None:
    sample, bundle, most = Tokenised(news.sample), Bundle.load(STARTER), peak()
    # The sample's items are not exactly as long as the file's.
    tokens, sampled = (sum(map(len, t.ids)) / len(t.ids) for t in (Tokenised(news.texts), sample))

    def rate_of(peer: Peer) -> float:
        return peer.rate(sample) * sampled / tokens

    # A runtime that keeps a kernel for each shape is faster on batches that it has met before.
    cold = {peer: rate_of(peer) for peer in tuned_peers(news.sample)}
    peers = {peer: max(rate, rate_of(peer)) for peer, rate in cold.items()}
    fastest = max(peers, key=lambda peer: peers[peer])
    ours, beside = {}, []
    for mode, store in _RUNS:
        with rig.harte(store) as harte:
            harte.set(model__mode=mode, model__device="cpu")
            drain = partial(harte, *draining(harte, news.path))
            # A machine's speed drifts, so the fastest peer is timed just before and just after.
            before, rate, after = rate_of(fastest), len(news) / seconds(drain), rate_of(fastest)
            ours[mode, store] = rate, 2 * rate / (before + after)
            beside += [before, after]
            assert harte.status()["messages"] == len(news)

    with table("", "items a second", "times the fastest peer", "share of int8 peak") as row:
        for peer, rate in peers.items():
            share = f"{rate * tokens * BERT_BASE_PRODUCTS / most:.0%}" * ("int8" in peer.name)
            name = f"BERT-base, {peer.name} (batch {peer.batch}, streams {peer.streams})"
            row(name, f"{rate:.1f}", f"{rate / peers[fastest]:.2f}", share)
        for (mode, store), (rate, ratio) in ours.items():
            chosen = Chooser(bundle).choose(news.texts, mode)
            read = sum(len(p.tokens.ids) for text in chosen for p in (*text.windows, *text.alone))
            share = f"{rate * read / len(news) * products_a_token(bundle) / most:.0%}"
            row(f"daemon, {mode}, {ROUTES[store]}", f"{rate:.1f}", f"{ratio:.2f}", share)
    print(f"Beside the daemon's runs, the fastest peer did {min(beside):.1f} to {max(beside):.1f}.")
    one = Peer(fastest.name, fastest.infer, 1, 1).rate(Tokenised(news.sample[::4]))
    print(f"On its first pass over the sample, the fastest did {max(cold.values()):.1f}.")
    print(f"The int8 peak is {most / 1e9:.0f} billion multiply-adds a second.")
    print(f"An item has {tokens:.0f} tokens. Alone, the fastest peer takes {1000 / one:.0f} ms.\n")
