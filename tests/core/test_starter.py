"""The shipped model, through the Python API."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from harte_core import STARTER, Classifier, DamagedModelError, Example, evaluate
from monitor.cli.daemon import DEMO_NEWS
from monitor.ingest.files import read_messages
from monitor.ingest.parse import parse
from tests.support.news import COMPANIES, QUIET, default_notice

TEXTS = [parse(message).text for message in read_messages(DEMO_NEWS)]


def table(predictions):
    return np.array([list(prediction.scores.values()) for prediction in predictions])


def test_the_folder_is_at_most_45_mb():
    assert sum(path.stat().st_size for path in STARTER.iterdir()) <= 45_000_000


@pytest.mark.parametrize("mode", ["fast", "full"])
@pytest.mark.parametrize(
    ("text", "label", "primary"),
    [
        (default_notice(), "debt_default", "credit"),
        (
            "砚川控股公告，因涉嫌信息披露违法违规，中国证监会决定对公司立案。",
            "investigation",
            "regulatory",
        ),
        (
            "<p>嵐岳建工公告，法院已裁定受理債權人對公司的<b>破產重整</b>申請。</p>",
            "bankruptcy",
            "credit",
        ),
    ],
)
def test_plain_events_alert(starter, mode, text, label, primary):
    [prediction] = starter.classify([text], mode)
    assert label in prediction.confident
    assert primary in prediction.primary
    assert prediction.route == "alert"


@pytest.mark.parametrize("mode", ["fast", "full"])
@pytest.mark.parametrize("text", [QUIET, "", "。。。", "🙂"])
def test_quiet_text_has_no_label(starter, mode, text):
    [prediction] = starter.classify([text], mode)
    assert (prediction.labels, prediction.route) == ((), "none")
    assert list(prediction.scores) == list(starter.taxonomy.keys)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("禾澄置业公告，控股股东所持公司股份已全部解除司法冻结。", "asset_freeze"),
        ("澜舟实业澄清：公司不存在债务违约，网传消息不实。", "debt_default"),
        ("砚川控股回应称，公司未被证监会立案调查。", "investigation"),
    ],
)
def test_a_denied_or_lifted_event_is_listed_and_does_not_alert(starter, text, label):
    [prediction] = starter.classify([text], "full")
    assert prediction.route != "alert"
    assert label in prediction.denied
    assert label not in prediction.labels


def test_a_rumoured_event_is_given_as_hearsay(starter):
    [prediction] = starter.classify(["据知情人士透露，澜舟实业计划裁员约三成。"])
    assert prediction.labels == prediction.hearsay == ("layoffs",)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("评级机构将澜舟实业主体信用等级由ＡＡＡ下调至ＡＡ。", ("rating_downgrade",)),
        ("评级机构上调砚川控股评级，将澜舟实业信用等级由AAA下调至AA。", ("rating_downgrade",)),
        ("评级机构将澜舟实业主体信用等级由AA上调至AAA。", ()),
        ("评级机构将禾澄置业主体信用等级由AA+调升至AAA。", ()),
        ("澜舟实业公告，预计上半年净利润同比增长80%。", ()),
        ("澜舟实业公告，控股股东拟增持不超过2%公司股份。", ()),
        ("澜舟实业股价午后涨停。", ()),
    ],
)
def test_the_opposite_of_an_event_is_no_event(starter, text, labels):
    assert starter.classify([text])[0].labels == labels


def test_the_spelling_of_a_text_changes_no_score(starter):
    clean = "*ST澜舟公告，公司股票可能被终止上市。"
    typed = ["＊ＳＴ瀾舟公告，公司股票可能被終止上市。", f"<p>{clean.lower()}</p>"]
    first, *others = starter.classify([clean, *typed])
    assert first.route == "alert"
    assert [other.scores for other in others] == [first.scores] * 2


@pytest.mark.parametrize("mode", ["fast", "full"])
def test_length_alone_raises_no_alarm(starter, mode):
    alone = starter.classify(TEXTS, mode)
    quiet = [text for text, p in zip(TEXTS, alone, strict=True) if p.route == "none"]
    [prediction] = starter.classify(["\n".join(quiet)], mode)
    assert len(quiet) > 50
    # Where the windows happen to fall can lift a near miss to an unsure label, which is reviewed.
    assert prediction.route != "alert"
    assert len(prediction.labels) <= 1


def test_an_event_at_the_end_of_a_long_article_is_found_with_its_sentence(starter):
    [prediction] = starter.classify([QUIET * 300 + default_notice()])
    assert "debt_default" in prediction.labels
    assert prediction.evidence["debt_default"] == default_notice()


@pytest.mark.parametrize("mode", ["fast", "full"])
def test_a_default_among_good_news_is_not_passed_over(starter, mode):
    good = [f"{name}中标{n + 1}亿元项目。" for n, name in enumerate(COMPANIES[1:13])]
    [prediction] = starter.classify(["".join([*good[:6], "澜舟实业债券违约。", *good[6:]])], mode)
    assert prediction.route != "none"
    assert prediction.evidence["debt_default"] == "澜舟实业债券违约。"


@pytest.mark.parametrize("mode", ["fast", "full"])
def test_a_text_scores_the_same_alone_and_in_any_batch(starter, mode):
    alone = [starter.classify([text], mode)[0] for text in TEXTS[:12]]
    other = Classifier.load(device="cpu")  # which remembers none of them
    together = other.classify([*TEXTS[:6], default_notice() * 500, *TEXTS[6:12]], mode)
    assert together[:6] + together[7:] == alone


def test_parents_score_at_least_as_their_children(starter):
    for prediction in starter.classify(TEXTS[:40]):
        for label in starter.taxonomy.labels:
            assert prediction.scores[label.key] <= prediction.scores[label.parent or label.key]


def test_it_reads_the_demo_sample_well(starter):
    lines = (Path(__file__).parents[1] / "data" / "demo_labels.jsonl").read_text().splitlines()
    examples = [
        Example(text, tuple(row["labels"]), tuple(row["negated"]))
        for text, row in zip(TEXTS, map(json.loads, lines), strict=True)
    ]
    measures = evaluate(starter, examples)
    assert measures["micro_f1"] >= 0.85
    assert measures["critical_recall"] >= 0.95
    assert measures["labels"]["debt_default"]["recall"] == 1
    assert measures["labels"]["investigation"]["recall"] == 1


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("weights.safetensors", b"cut short", "weights.safetensors has changed"),
        ("screen.json", b'{"cut": 9}', "screen.json has changed"),
        ("graph.onnx", None, "graph.onnx: No such file"),
        ("manifest.json", None, "not a model folder"),
        ("manifest.json", b"[]", "not a model folder"),
        ("manifest.json", b'{"format": 3}', "upgrade"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, file, content, cause):
    folder = shutil.copytree(STARTER, tmp_path / "model")
    (folder / file).unlink()
    if content:
        (folder / file).write_bytes(content)
    with pytest.raises(DamagedModelError, match=cause):
        Classifier.load(folder)
