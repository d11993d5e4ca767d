import math
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from harte_core.model.batch import by_length, pad
from harte_core.model.encoders import RecurrentFusion, RiskEmbedding
from harte_core.model.harte import Harte
from harte_core.model.int8 import dampings, quantised
from harte_core.model.layers import Layer
from harte_core.training import PROFILES
from harte_core.training.pruning import prune_layer
from tests.support.networks import SHAPE, random_network
from tests.support.record import TAXONOMY

SEQUENCES = st.lists(st.lists(st.integers(0, 49), min_size=2, max_size=40), min_size=1, max_size=5)


SWITCHES = [
    {},
    {"trunk_layers": 0, "branch_width": 16, "pooling": "first"},
    {"encoders": ("contextual",), "risk_embedding": False, "recurrent": False, "gated_layers": 0},
    {"parent_gating": False, "prediction_layer": True, "dropout_samples": 0},
]


@pytest.fixture(scope="module")
def network():
    return random_network()


@pytest.fixture(scope="module", params=SWITCHES, ids=str)
def any_network(request):
    return random_network(**request.param)


@given(SEQUENCES)
def test_padding_changes_nothing(any_network, sequences):
    together = any_network(*pad(sequences, "cpu"))
    alone = zip(*(any_network(torch.tensor([sequence])) for sequence in sequences), strict=True)
    assert_close(together, tuple(map(torch.cat, alone)), atol=1e-4, rtol=0)


@given(SEQUENCES)
def test_no_label_is_more_probable_than_its_parent(any_network, sequences):
    probabilities, *_ = any_network(*pad(sequences, "cpu"))
    for child in TAXONOMY.targets:
        parent = TAXONOMY.index[TAXONOMY.labels[child].parent]
        assert (probabilities[:, child] <= probabilities[:, parent]).all()


def test_a_doubtful_parent_gates_a_sure_child(network):
    logits = torch.tensor([0.2, 0.5, 0.8, 0.5, 0.5, 0.5]).logit()
    gated = network.decoder.log_probabilities(logits).exp()
    assert_close(gated, torch.tensor([0.2, 0.5, 0.16, 0.25, 0.25, 0.25]))


def test_the_ensemble_trusts_the_steadier_view(network, monkeypatch):
    steady, shaky = [0.2, 0.2], [0.4, 0.8]  # variances 0 and 0.04
    logits = torch.full([2, 1, 2, 6], -40.0)
    logits[:, 0, :, 0] = torch.tensor([steady, shaky]).logit()
    monkeypatch.setattr(network.decoder, "sample", lambda *_: logits)
    shaky_share = 1 / (1 + math.exp(5 * 0.04))
    expected = 0.2 * (1 - shaky_share) + 0.6 * shaky_share
    assert network(torch.tensor([[1, 2]]))[0][0, 0] == pytest.approx(expected, abs=1e-6)


def test_head_gates_start_open():
    gated, plain = Layer(SHAPE, 16, 2, 24, gated=True).eval(), Layer(SHAPE, 16, 2, 24).eval()
    plain.load_state_dict(gated.state_dict(), strict=False)
    states = torch.randn(2, 5, 16)
    assert_close(gated(states, None), plain(states, None), atol=0.01, rtol=0)


def test_linear_weights_cannot_saturate_a_processor_without_vnni(network):
    stored = quantised(network, dampings(network, torch.arange(40)[None])).state_dict()
    widest = max(t.abs().max().item() for name, t in stored.items() if name.endswith(".columns"))
    assert 0 < 2 * 255 * widest <= 32767


def test_pruning_drops_copies_and_keeps_the_function():
    torch.manual_seed(0)
    shape = replace(SHAPE, head_size=8)
    whole, pruned = Layer(shape, 32, 2, 16).eval(), Layer(shape, 32, 1, 8).eval()
    with torch.no_grad():
        for tensor in (whole.qkv.weight, whole.qkv.bias):
            heads = tensor.view(3, 2, -1)
            heads[:, 1] = heads[:, 0]
        for tensor in (whole.expand.weight, whole.expand.bias):
            tensor[8:] = tensor[:8]
    seen, unseen = torch.randn(60, 10, 32), torch.randn(4, 10, 32)
    prune_layer(whole, pruned, seen, seen)
    assert_close(pruned(unseen, None), whole(unseen, None), atol=0.03, rtol=0)


@given(SEQUENCES, st.integers(1, 100))
def test_batches_by_length_keep_every_row_and_the_budget(sequences, budget):
    groups = list(by_length(sequences, range(len(sequences)), budget))
    assert sorted(row for group in groups for row in group) == list(range(len(sequences)))
    for group in groups:
        assert len(group) == 1 or len(group) * max(len(sequences[row]) for row in group) <= budget


def test_the_risk_embedding_adds_a_mixture_of_its_rows():
    risk = RiskEmbedding(2, 2).requires_grad_(False)
    risk.pre_classifier.weight.copy_(torch.tensor([[math.log(3), 0], [0, 0]]))
    risk.pre_classifier.bias.zero_()
    risk.rows.copy_(torch.tensor([[4.0, 0], [0, 8]]))
    states, _ = risk(
        torch.tensor([[[2.0, 0], [0, 0], [9, 9]]]), torch.tensor([[True, True, False]])
    )
    assert_close(states[0, :2], torch.tensor([[5.0, 2], [3, 2]]))  # shares of 3/4 and 1/4


def test_a_head_gate_scales_its_head():
    layer = Layer(SHAPE, 16, 2, 24, gated=True).eval().requires_grad_(False)
    states = torch.randn(1, 5, 16)
    layer.gate.linear.bias.fill_(40)
    whole = layer.attend(states, None)
    layer.gate.linear.bias.copy_(torch.tensor([0.0] * 4 + [-40] * 4))
    assert_close(layer.attend(states, None), whole * torch.tensor([0.5] * 4 + [0] * 4))


def test_only_the_top_four_layers_are_gated():
    model = Harte(replace(SHAPE, branch_layers=6), TAXONOMY)
    assert [bool(layer.gate) for layer in model.contextual.layers] == [False] * 2 + [True] * 4
    assert not any(layer.gate for layer in model.contrastive.layers)


def test_attention_maps_are_the_ones_that_attend_uses(network):
    layer, states = network.trunk.layers[0], torch.randn(1, 5, 16)
    mask = torch.tensor([[True] * 4 + [False]])
    values = layer.qkv(states)[..., 16:].view(1, 5, 2, 4).transpose(1, 2)
    mixed = (layer.attention_maps(states, mask) @ values).transpose(1, 2).flatten(2)
    assert_close(mixed, layer.attend(states, mask))


def test_the_fusion_gate_mixes_the_bilstm_with_its_input():
    fusion = RecurrentFusion(2).requires_grad_(False)
    for parameter in fusion.parameters():
        parameter.zero_()
    for lstm in (fusion.onward, fusion.backward):
        lstm.bias_ih_l0.copy_(torch.tensor([40.0, 40, 40, 40]))  # the cell counts its steps
    fusion.gate.bias.fill_(math.log(3))
    counted = torch.tensor([[1.0, 2], [2, 1]]).tanh()
    assert_close(fusion(torch.full([1, 2, 2], 4.0), None)[0], 0.75 * counted + 0.25 * 4)


def test_the_decoder_fuses_the_encoders_by_attention(network, monkeypatch):
    shares = torch.tensor([1.0, 1, 2]).log().view(3, 1, 1)
    monkeypatch.setattr(network.decoder.attention, "forward", lambda _: shares)
    views = network.decoder.views([torch.full([1, 2, 8], n) for n in (4.0, 8.0, 2.0)], None)
    assert views[:, 0, 0, 0].tolist() == pytest.approx([4, 8, 2, 1 + 2 + 1])


def test_without_gating_a_parent_is_raised_to_its_best_child():
    model = Harte(replace(SHAPE, parent_gating=False), TAXONOMY)
    logits = torch.tensor([0.2, 0.9, 0.8, 0.1, 0.3, 0.1]).logit().view(1, 1, 1, 6)
    assert_close(model.ensemble(logits)[0], torch.tensor([0.8, 0.9, 0.8, 0.1, 0.3, 0.1]))


def test_the_paper_profile_has_three_whole_berts():
    with torch.device("meta"):
        model = Harte(replace(PROFILES["paper"].shape, vocabulary=3456), TAXONOMY)
    assert [len(bert.layers) for bert in model.berts] == [12, 12, 6]
    assert {layer.expand.weight.shape for bert in model.berts for layer in bert.layers} == {
        (3072, 768)
    }


def test_damping_keeps_one_outlying_feature_from_coarsening_the_rest():
    network, ids = random_network(width=64), torch.arange(40)[None]
    network.trunk.entry.norm.bias[0] = 300
    network.trunk.layers[0].qkv.weight[:, 0] = 0
    linear, states = network.trunk.layers[0].qkv, network.trunk.entry(ids)

    def error(damped):
        layer = quantised(network, damped).trunk.layers[0].qkv
        inputs = states if layer.damping is None else states * layer.damping
        step = (inputs.max() - inputs.min()) / 255
        rounded = (inputs / step).round() * step @ (layer.columns * layer.scale) + layer.bias
        return (rounded - linear(states)).abs().mean()

    assert error(dampings(network, ids)) < error({}) / 5
