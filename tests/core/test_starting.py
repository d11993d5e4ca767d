"""Where a run's first weights and rows come from."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from torch.testing import assert_close

from harte_core import Example, HarteError, Label, Taxonomy
from harte_core.model.batch import pad
from harte_core.model.harte import Harte
from harte_core.model.layers import mean_pool
from harte_core.shape import Shape
from harte_core.text import normal_text
from harte_core.tokens import encode
from harte_core.training import starting
from harte_core.training.bert import from_pretrained, from_scratch
from harte_core.training.data import Row, TrainingSet, in_windows, training_set
from harte_core.training.gate import fit_gate
from tests.support.networks import SHAPE, TOKENS, examples, random_network, save_bert
from tests.support.record import TAXONOMY

TEXT = "澜舟实业债券违约"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return save_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    labels = TAXONOMY.encode([["default"], ["probe"], ["probe"], []] * 25)
    return TrainingSet(
        rng.integers(5, 50, (100, 20)).tolist(), labels, labels, labels | True, np.zeros(100, bool)
    )


def assert_computes_what_it_does(bert, folder):
    theirs = transformers.BertTokenizer.from_pretrained(folder)(TEXT, return_tensors="pt")
    expected = transformers.AutoModel.from_pretrained(folder)(theirs.input_ids).last_hidden_state
    ours = torch.tensor([encode(bert.tokenizer, [TEXT], 512).ids])
    assert_close(bert.stack(ours, None)[-1], expected, atol=1e-4, rtol=0)


def test_a_loaded_bert_computes_what_it_did(base):
    bert = from_pretrained(base, Shape())
    assert_computes_what_it_does(bert, base)
    assert bert.tokenizer.token_to_id("債") is bert.tokenizer.token_to_id("##债") is None


@pytest.mark.parametrize("family", ["Roberta", "Electra"])
def test_a_teacher_may_be_of_another_family_and_vocabulary(base, tmp_path, family):
    classes = (getattr(transformers, family + kind) for kind in ("ForMaskedLM", "Config"))
    sizes = {"hidden_size": 48, "embedding_size": 48, "pad_token_id": 0}
    folder = save_bert(tmp_path, *classes, tokens=TOKENS[:5] + TOKENS[:4:-1], **sizes)
    tokenizer = from_pretrained(base, Shape()).tokenizer
    assert_computes_what_it_does(from_pretrained(folder, Shape(), tokenizer), folder)


def test_a_checkpoint_that_lacks_weights_is_refused(base, tmp_path):
    folder = shutil.copytree(base, tmp_path / "bert")
    transformers.BertConfig.from_pretrained(base, num_hidden_layers=3).save_pretrained(folder)
    with pytest.raises(HarteError, match="is not a BERT"):
        from_pretrained(str(folder), Shape())


def test_anonymised_tokens_get_a_vocabulary_and_a_window_of_their_own():
    bert = from_scratch(SHAPE, 1, ["1234 5678 , 1234", "5678 9999"])
    assert bert.tokenizer.encode("5678 1234 9999").tokens == ["5678", "1234", "[UNK]"]
    assert bert.shape.window == 300 * 25 // 6


def test_outputs_start_at_the_labels_frequencies(data):
    model = random_network(pooling="first")
    starting.start_at_priors(model, TAXONOMY, data)
    priors = model.decoder.log_probabilities(model.decoder.bias).exp()
    assert_close(priors, torch.tensor([0.25, 0.5, 0.25, 0.5, 0, 0]), atol=0.01, rtol=0)


def test_risk_rows_start_as_class_centroids(data):
    model = random_network()
    starting.start_risk_rows(model, TAXONOMY, data)
    points = mean_pool(model.contextual.entry(model.source(*pad(data.sequences, "cpu"))), None)
    credit, conduct = (points[data.labels[:, root]].mean(0) for root in (0, 1))
    expected = torch.stack([credit, conduct]) - (credit + 2 * conduct) / 3
    assert_close(model.contextual.risk.rows, expected, atol=1e-5, rtol=0)


def test_a_student_starts_with_its_teachers_answers(data):
    torch.manual_seed(0)
    shape = replace(SHAPE, width=32, branch_width=32)
    teacher = Harte(shape.plain_bert(2, 2, 24), TAXONOMY).eval()
    teacher.decoder.weight.data *= 10
    student = Harte(shape, TAXONOMY).eval()
    starting.cut_from(teacher.spine, student, data, taught=True)
    starting.inherit_decoder(teacher, student, data)
    ids = torch.tensor(data.sequences[:9])
    assert_close(student(ids)[0], teacher(ids)[0], atol=0.03, rtol=0)


def test_a_model_carried_to_new_labels_keeps_its_answers_for_the_old():
    parent = random_network(risk_embedding=False, dropout_samples=0)
    wider = Taxonomy([Label("new", "new"), *TAXONOMY.labels])
    model = Harte(parent.shape, wider).eval()
    starting.carry_over(parent, TAXONOMY, model, wider)
    ids = torch.tensor([[2, 9, 8, 3]])
    assert_close(model(ids)[0][:, 1:], parent(ids)[0])


def test_a_long_texts_label_goes_to_the_window_that_states_it():
    rows = examples(100)
    labels = TAXONOMY.encode([row.labels for row in rows])
    gate, _ = fit_gate([normal_text(row.text) for row in rows], labels, TAXONOMY)
    long = Example("收到罚单。" + "新品上市。" * 30 + "债券违约。", ("default", "penalty"))
    first, last = in_windows(long, TAXONOMY, gate, 12)
    assert (first.labels, first.text[:4]) == (("penalty",), "收到罚单")
    assert (last.labels, last.text[-5:]) == (("default",), "债券违约。")


def test_a_label_placed_in_another_window_is_not_trained_as_absent(base):
    row = Row(Example("立案", ("probe",)), Example("", ("probe", "penalty", "default")), False)
    data = training_set([row], TAXONOMY, from_pretrained(base, Shape()).tokenizer, SHAPE, 0, 0)
    assert [TAXONOMY.keys[i] for i in np.flatnonzero(~data.known)] == [
        "credit",
        "default",
        "penalty",
    ]


def test_an_event_can_be_buried_in_quiet_text(base):
    tokenizer = from_pretrained(base, Shape()).tokenizer
    event, quiet = Example("违约", ("default",)), Example("新品上市")
    rows = [Row(event, event, False), Row(quiet, quiet, True)]
    data = training_set(rows, TAXONOMY, tokenizer, SHAPE, 1, 0)
    assert sorted(tokenizer.decode(data.sequences[0][1:-1]).split()) == sorted("违约新品上市")
    assert data.labels[:, TAXONOMY.index["default"]].tolist() == [True, False]
