"""Training from end to end, with tiny networks."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from torch import nn

from harte_core import Bundle, Classifier, Example, HarteError, evaluate
from harte_core.passages import Chooser
from harte_core.training import PROFILES, Corpus, loop, overridden, screen, train
from harte_core.training.objective import Objective
from harte_core.training.recipe import Stage
from tests.support.networks import PHRASES, examples, save_bert
from tests.support.news import jsonl
from tests.support.record import TAXONOMY

TINY = [
    *("shape.trunk_heads=1", "shape.trunk_feed_forward=32", "shape.branch_width=32"),
    *("shape.branch_heads=2", "shape.branch_feed_forward=32", "plain_share=1"),
    *("pretraining.epochs=1", "teacher.epochs=6", "student.epochs=4"),
    *(
        f"{stage}.{setting}"
        for stage in ("teacher", "student")
        for setting in ("batch_tokens=128", "pretrained_rate=1e-3", "output_rate=0.05")
    ),
]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return save_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="module")
def recipe(base):
    return overridden(PROFILES["starter"], [f"base={base}", "losses.instance=0.1", *TINY])


@pytest.fixture(scope="module")
def trained(tmp_path_factory, recipe):
    folder = tmp_path_factory.mktemp("models") / "tiny"
    train(Corpus(examples(300), note="Invented rows."), TAXONOMY, folder, recipe)
    return folder


def write(harte, name, rows):
    (harte.folder / name).write_bytes(jsonl([{"text": e.text, "labels": e.labels} for e in rows]))


def settings(*assignments):
    return [part for assignment in assignments for part in ("--set", assignment)]


def test_the_model_learns_and_its_folder_is_whole(trained):
    model = Classifier.load(trained)
    assert evaluate(model, examples(80, seed=1))["macro_f1"] >= 0.95
    assert model.version.startswith("tiny-")
    assert json.loads((trained / "metrics.json").read_bytes())["rows"] == 60
    assert "Invented rows." in (trained / "README.md").read_text()
    assert list(trained.parent.iterdir()) == [trained]


def test_a_run_killed_in_each_stage_ends_with_the_same_weights(
    trained, recipe, tmp_path, monkeypatch
):
    forward, steps = Objective.forward, []

    def dying(task, rows, progress):
        steps.append((bool(task.distillation), progress))
        if progress > 0.5 and sum(s == bool(task.distillation) and p > 0.5 for s, p in steps) == 1:
            raise KeyboardInterrupt
        return forward(task, rows, progress)

    monkeypatch.setattr(Objective, "forward", dying)
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    for _ in ("teacher", "student"):
        with pytest.raises(KeyboardInterrupt):
            train(Corpus(examples(300)), TAXONOMY, tmp_path / "tiny", recipe)
    train(Corpus(examples(300)), TAXONOMY, tmp_path / "tiny", recipe)
    assert len(steps) == len(set(steps)) + 2
    weights = [(f / "weights.safetensors").read_bytes() for f in (trained, tmp_path / "tiny")]
    assert weights[0] == weights[1]


class Slope(nn.Module):
    """Under Adam, a constant gradient lowers the weight by the learning rate at every step."""

    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(1))

    def forward(self, rows, progress):
        return self.weight.sum()


def test_checkpoints_are_averaged(tmp_path):
    stage, task = Stage(new_rate=0.95, weight_decay=0), Slope()
    loop.fit(task, [[0]] * 3, stage, tmp_path / "a.safetensors", 0, averaged=(1 / 3, 1))
    assert task.weight.item() == pytest.approx((-0.75 + (-0.75 - 0.5 - 0.25)) / 2)


@pytest.mark.parametrize("profile", ["paper", "fhmtc", "scratch"])
def test_each_profile_learns_a_deep_tree_from_its_paths(harte, base, profile):
    paths = [("信用##违约##债券",), ("监管",), ("监管##处罚",), ()]
    phrases = dict(zip(PHRASES, paths, strict=True))
    write(harte, "rows.jsonl", examples(400, phrases=phrases))
    write(harte, "later.jsonl", examples(60, seed=1, phrases=phrases))
    quick = [s for s in TINY if profile != "fhmtc" or not s.startswith(("teacher", "pretraining"))]
    quick += ["student.output_rate=0.01", "student.new_rate=2e-3", "shape.branch_feed_forward=64"]
    start = [] if profile == "scratch" else ["--base", base]
    harte("train", "rows.jsonl", "--out", "deep", "--profile", profile, *start, *settings(*quick))
    [measures] = harte.rows("evaluate", "later.jsonl", "--model", "deep", "--json")
    assert measures["h_f1"] >= 0.95
    assert measures["hc_score"] == 1
    assert set(measures["labels"]) == {"信用##违约##债券", "监管", "监管##处罚"}


def test_two_processes_share_the_steps_and_make_one_model(harte, base):
    write(harte, "rows.jsonl", examples(300))
    command = ["train", "rows.jsonl", "--out", "both", "--base", base, *settings(*TINY)]
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    result = subprocess.run(
        [*launch, "--local-addr=127.0.0.1", "-m", "monitor", *command],
        cwd=harte.folder,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    model = Classifier.load(harte.folder / "both")
    assert result.stdout.split() == [model.version]
    assert "devices=2" in result.stderr
    assert evaluate(model, examples(80, seed=1))["macro_f1"] >= 0.95


def test_the_command_trains_a_model_further(trained, harte):
    write(harte, "rows.jsonl", examples(100, seed=2))
    version = harte("train", "rows.jsonl", "--from", trained, "--out", "next", "--epochs", 1).stdout
    [measures] = harte.rows("evaluate", "rows.jsonl", "--model", "next", "--json")
    assert measures["model_version"] == version.strip()
    assert measures["macro_f1"] >= 0.95
    assert Classifier.load(trained).version in (harte.folder / "next" / "README.md").read_text()
    cuts = [(f / "thresholds.json").read_text() for f in (trained, harte.folder / "next")]
    assert cuts[0] == cuts[1]


def test_with_enough_of_the_feed_a_screen_is_distilled(trained, recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(screen, "FEWEST_TEXTS", 1000)
    monkeypatch.setattr(screen, "_FEWEST_EVENTS", 30)
    parent, later = Bundle.load(trained), examples(200, seed=4)
    further = overridden(recipe.adapting(parent, TAXONOMY), ["screen.batch_tokens=256"])
    corpus = Corpus(examples(100, seed=2), [row.text for row in examples(1000, seed=3)])
    train(corpus, TAXONOMY, tmp_path / "next", further, parent=parent)
    chosen = Chooser(Bundle.load(tmp_path / "next")).choose([row.text for row in later], "fast")
    assert parent.screen is None
    assert [bool(text.windows) for text in chosen] == [bool(row.labels) for row in later]


def test_a_model_learns_a_new_label_and_keeps_those_that_the_rows_lack(trained, harte):
    phrases = {"新品上市": ("launch",), "债券违约": ("default",), "": ()}
    write(harte, "rows.jsonl", examples(300, phrases=phrases))
    write(harte, "later.jsonl", examples(80, seed=1, phrases=PHRASES | phrases))
    labels = json.loads((trained / "taxonomy.json").read_bytes())
    (harte.folder / "t.json").write_text(json.dumps([*labels, {"key": "launch", "name": "新品"}]))
    quick = settings("student.batch_tokens=128", "student.output_rate=0.05", "plain_share=1")
    harte("train", "rows.jsonl", "--from", trained, "--taxonomy", "t.json", "--out", "new", *quick)
    [measures] = harte.rows("evaluate", "later.jsonl", "--model", "new", "--json")
    for label in ("launch", "default", "probe", "penalty"):
        assert measures["labels"][label]["recall"] >= 0.9, label


def test_empty_classes_and_shared_rows_are_reported_before_training(trained, harte):
    write(harte, "rows.jsonl", examples(50))
    write(harte, "later.jsonl", [replace(e, text=f"<p>{e.text}</p>") for e in examples(50)[:7]])
    options = ("--from", trained, "--out", "next", "--eval", "later.jsonl", "--max-steps", 1)
    before = harte("train", "rows.jsonl", *options).stderr.partition("step=1")[0]
    assert "shared with the evaluation file are left out rows=7" in before
    assert "no training rows labels=['loss']" in before


def test_faults_are_named_before_training_starts(trained, recipe, tmp_path):
    out = tmp_path / "model"
    with pytest.raises(HarteError, match=r"'defualt' \(1 rows\)"):
        train(Corpus([*examples(20), Example("违约", ("defualt",))]), TAXONOMY, out, recipe)
    with pytest.raises(HarteError, match="at least 10 rows"):
        train(Corpus(examples(3)), TAXONOMY, out, recipe)
    with pytest.raises(HarteError, match="never overwritten"):
        train(Corpus(examples(20)), TAXONOMY, trained, recipe)
    with pytest.raises(HarteError, match="cannot load the pretrained encoder"):
        train(Corpus(examples(20)), TAXONOMY, out, replace(recipe, base=str(tmp_path)))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("losses.instanse=1", "like losses.instance=VALUE"),
        ("losses.instance", "like losses.instance=VALUE"),
        ("losses.instance=much", "losses.instance: .* valid number"),
        ("losses.instance=nan", "cannot be NaN"),
        ("plain_share=2", "plain_share cannot be 2"),
        ("student.epochs=0", "student.epochs cannot be 0"),
        ("shape.encoders=", "at least one encoder"),
        ("shape.encoders=contextual,other", "shape.encoders.1"),
    ],
)
def test_a_bad_setting_is_named(assignment, cause):
    with pytest.raises(HarteError, match=cause):
        overridden(PROFILES["starter"], [assignment])
