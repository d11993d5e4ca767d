import random
import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import BertTokenizer, MarianConfig, MarianMTModel

from harte_core import HarteError, normalise
from harte_core.training import augmentation, translation
from harte_core.training.augmentation import is_faithful, read_synonyms, shuffled, with_synonyms
from harte_core.training.recipe import Augmentation
from tests.support.networks import TOKENS

SYNONYMS = read_synonyms(augmentation.SYNONYMS)
NOTICE = normalise(
    "澜舟发展集团表示，利润下滑1,200.5万元，销量增加，未能偿还《发展规划》所列债务，股东否认违约。"
)


def test_synonyms_replace_words_but_not_in_names():
    synonyms = {"发展": ["成长"], "下滑": ["下降"]}
    text = with_synonyms("澜舟发展集团利润下滑,行业发展放缓", synonyms, 1, random.Random(0))
    assert text == "澜舟发展集团利润下降,行业成长放缓"


def test_words_are_replaced_at_the_set_share():
    text = with_synonyms("下滑," * 2000, {"下滑": ["下降"]}, 0.15, random.Random(0))
    assert text.count("下降") == pytest.approx(300, abs=45)


def test_a_users_synonyms_lose_their_negations_and_numbers(tmp_path):
    (tmp_path / "s.txt").write_text(
        "下滑，下降 回落\r\n\r\n违约 未付\r\n一半 半数\r\n", "utf-8-sig"
    )
    assert read_synonyms(tmp_path / "s.txt") == {
        "下滑": ["下降", "回落"],
        "下降": ["下滑", "回落"],
        "回落": ["下滑", "下降"],
    }


def test_shuffling_swaps_clauses_within_a_sentence():
    assert shuffled("甲,乙。丙,否认丁。", 1, random.Random(0)) == "乙,甲。丙,否认丁。"


@given(st.randoms(), st.floats(0, 1))
def test_no_view_changes_a_negation_a_number_or_a_name(rng, share):
    view = shuffled(with_synonyms(NOTICE, SYNONYMS, share, rng), share, rng)
    for kept in ("澜舟发展集团", "1,200.5万", "未能", "《发展规划》", "否认"):
        assert kept in view
    assert re.findall("[不未无没非否]", view) == ["未", "否"]


@pytest.mark.parametrize(
    ("back", "faithful"),
    [
        ("砚川控股未偿还3亿元的欠款", True),
        ("砚川控股已偿还3亿元的欠款", False),
        ("砚川控股未偿还4亿元的欠款", False),
        ("燕川控股未偿还3亿元的欠款", False),
    ],
)
def test_a_back_translation_must_keep_the_facts(back, faithful):
    assert is_faithful("砚川控股未能兑付3亿元债务", back) == faithful


def test_the_second_view_is_the_back_translation_where_that_is_faithful():
    tokenizer = BertTokenizer({token: i for i, token in enumerate(TOKENS)}).backend_tokenizer
    tokenizer.post_processor = None
    translations = {"收到罚单": "遭到罚单", "违约1": "违约2"}
    settings = Augmentation(synonyms=0, shuffling=0)
    views = augmentation.ViewMaker(list(translations), translations, settings, tokenizer, 40)(99)
    texts = [tokenizer.decode(view).replace(" ", "") for view in views]
    assert dict(zip(texts[:2], texts[2:], strict=True)) == translations | {"违约1": "违约1"}


def test_back_translation_runs_marian_once_for_each_text(tmp_path):
    folder, cache, cpu = str(tmp_path / "marian"), tmp_path / "cache", torch.device("cpu")
    BertTokenizer({token: i for i, token in enumerate(TOKENS)}).save_pretrained(folder)
    sizes = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in {"layers": 1, "attention_heads": 1, "ffn_dim": 8}.items()
    }
    special = {"pad_token_id": 0, "decoder_start_token_id": 0, "eos_token_id": 3}
    config = MarianConfig(vocab_size=len(TOKENS), d_model=8, **special, **sizes)
    MarianMTModel(config).save_pretrained(folder)
    texts = ["债券违约", "收到罚单"]
    done = translation.back_translate(texts, [folder, folder], cache, cpu)
    assert set(done) == set(texts)
    assert translation.back_translate(texts, [str(tmp_path)], cache, cpu) == done

    cache.write_bytes(cache.read_bytes()[:-3])  # as a kill leaves it
    with pytest.raises(HarteError, match="cannot load the translator"):
        translation.back_translate(texts, [str(tmp_path)], cache, cpu)
    assert translation.back_translate(texts, [folder, folder], cache, cpu) == done
    assert len(cache.read_bytes().splitlines()) == 2
