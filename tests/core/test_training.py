"""Training from end to end, from a tiny BERT with random weights."""

import json
import random
import shutil
from dataclasses import replace

import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from harte_core import Classifier, Example, HarteError, evaluate
from harte_core.tokens import SPECIAL_TOKENS, encode
from harte_core.training import Recipe, Shape, loop, train
from harte_core.training.pretrained import from_pretrained
from tests.support.news import COMPANIES, jsonl
from tests.support.record import TAXONOMY

PHRASES = {
    "债券违约": ("default",),
    "遭到立案": ("probe",),
    "收到罚单": ("penalty",),
    "新品上市": (),
}
SHAPE = Shape(
    trunk_heads=1, trunk_feed_forward=32, branch_width=32, branch_heads=2, branch_feed_forward=32
)


def examples(count, seed=0):
    rng = random.Random(seed)
    phrases = rng.choices(list(PHRASES), k=count)
    return [
        Example(f"{rng.choice(COMPANIES)}{p}，{rng.randrange(99)}", PHRASES[p]) for p in phrases
    ]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    characters = sorted(set("".join([*COMPANIES, *PHRASES, ",0123456789債"])))
    tokens = [*SPECIAL_TOKENS, *characters, "##债"]
    BertTokenizer({token: i for i, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def recipe(base):
    rates = {"learning_rate": 3e-3, "output_learning_rate": 0.1}
    return Recipe(base, SHAPE, epochs=6, batch_tokens=128, quiet_share=1, **rates)


@pytest.fixture(scope="module")
def trained(tmp_path_factory, recipe):
    folder = tmp_path_factory.mktemp("models") / "tiny"
    train(examples(300), TAXONOMY, folder, recipe, note="Invented rows.")
    return folder


def test_an_unpruned_trunk_computes_what_bert_does(base):
    model, tokenizer = from_pretrained(base, Shape(), TAXONOMY, [e.text for e in examples(200)])
    theirs = BertTokenizer.from_pretrained(base)("澜舟实业债券违约", return_tensors="pt")
    ours = torch.tensor([encode(tokenizer, ["澜舟实业债券违约"], 512).ids])
    expected = BertModel.from_pretrained(base)(**theirs).last_hidden_state
    torch.testing.assert_close(model.read(ours, None), expected, atol=1e-3, rtol=0)
    assert tokenizer.token_to_id("債") is tokenizer.token_to_id("##债") is None


def test_a_checkpoint_that_lacks_weights_is_refused(base, tmp_path):
    folder = shutil.copytree(base, tmp_path / "bert")
    BertConfig.from_pretrained(base, num_hidden_layers=3).save_pretrained(folder)
    with pytest.raises(HarteError, match="is not a BERT"):
        from_pretrained(str(folder), Shape(), TAXONOMY, ["澜舟实业"])


def test_the_model_learns_and_its_folder_is_whole(trained):
    model = Classifier.load(trained)
    assert evaluate(model, examples(80, seed=1))["macro_f1"] >= 0.95
    assert model.version.startswith("tiny-")
    assert json.loads((trained / "metrics.json").read_bytes())["rows"] == 60
    assert "Invented rows." in (trained / "README.md").read_text()
    assert list(trained.parent.iterdir()) == [trained]


def test_a_killed_run_resumes_and_ends_with_the_same_weights(
    trained, recipe, tmp_path, monkeypatch
):
    objective, steps = loop.objective, []

    def dying(*arguments):
        steps.append(1)
        if len(steps) == 110:
            raise KeyboardInterrupt
        return objective(*arguments)

    monkeypatch.setattr(loop, "objective", dying)
    with pytest.raises(KeyboardInterrupt):
        train(examples(300), TAXONOMY, tmp_path / "tiny", recipe)
    train(examples(300), TAXONOMY, tmp_path / "tiny", recipe)
    assert len(steps) < 2 * 110
    weights = [(f / "weights.safetensors").read_bytes() for f in (trained, tmp_path / "tiny")]
    assert weights[0] == weights[1]


def test_the_command_trains_a_model_further(trained, harte):
    rows = [{"text": e.text, "labels": e.labels} for e in examples(100, seed=2)]
    (harte.folder / "rows.jsonl").write_bytes(jsonl(rows))
    version = harte("train", "rows.jsonl", "--from", trained, "--out", "next", "--epochs", 1).stdout
    [measures] = harte.rows("evaluate", "rows.jsonl", "--model", "next", "--json")
    assert measures["model_version"] == version.strip()
    assert measures["macro_f1"] >= 0.95
    assert Classifier.load(trained).version in (harte.folder / "next" / "README.md").read_text()
    cuts = [(f / "thresholds.json").read_text() for f in (trained, harte.folder / "next")]
    assert cuts[0] == cuts[1]
    assert "macro_f1" in harte("evaluate", "rows.jsonl", "--model", "next").stdout


def test_faults_are_named_before_training_starts(trained, recipe, tmp_path):
    out = tmp_path / "model"
    with pytest.raises(HarteError, match=r"'defualt' \(1 rows\)"):
        train([*examples(20), Example("违约", ("defualt",))], TAXONOMY, out, recipe)
    with pytest.raises(HarteError, match="at least 10 rows"):
        train(examples(3), TAXONOMY, out, recipe)
    with pytest.raises(HarteError, match="never overwritten"):
        train(examples(20), TAXONOMY, trained, recipe)
    with pytest.raises(HarteError, match="cannot load the pretrained encoder"):
        train(examples(20), TAXONOMY, out, replace(recipe, base=str(tmp_path)))
