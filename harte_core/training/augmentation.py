"""Views of a text that keep its meaning. None changes a negation, a number or a name."""

import logging
import random
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import jieba
import jieba.posseg
from tokenizers import Tokenizer

from harte_core.errors import HarteError
from harte_core.text import normalise
from harte_core.tokens import encode
from harte_core.training.recipe import Augmentation

SYNONYMS = Path(__file__).with_name("synonyms.txt")

_NEGATION = re.compile("[不未无没非否]|解除|撤销|撤回|终止|取消|辟谣|澄清|扭亏")
_NUMBER = re.compile(r"\d+(?:\.\d+)?|[零一二两三四五六七八九十百千万亿]+")
# jieba knows few companies, so a name is also told by what stands around it.
_NAME = re.compile(
    r"《[^》]*》|\"[^\"]*\"|\*?st\w{2,4}|\w{2,6}(?=\(\d{5,6}|:|公告)"
    r"|\w{2,10}?(?:公司|集团|股份|控股|银行|证券|信托|保险|基金|实业|科技)"
)
_PROPER_NOUNS = ("nr", "ns", "nt", "nz", "eng")
_CLAUSE_ENDS = re.compile(r"([,。!?;:】])")

jieba.setLogLevel(logging.WARNING)


def read_synonyms(path: Path) -> dict[str, list[str]]:
    """For each word, the others on its line."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise HarteError(f"{path}: save the synonyms as UTF-8") from None
    groups = (re.findall(r"\w+", normalise(line)) for line in lines)
    safe = ([word for word in group if not _facts(word)] for group in groups)
    return {w: others for group in safe for w in group if (others := [o for o in group if o != w])}


def _facts(text: str) -> Counter[str]:
    return Counter(_NEGATION.findall(text) + _NUMBER.findall(text))


@cache
def _words(text: str) -> list[tuple[str, bool]]:
    """Each word, and whether it is part of a name."""
    named = {at for match in _NAME.finditer(text) for at in range(*match.span())}
    words, start, after_name = [], 0, False
    for word, kind in jieba.posseg.cut(text, HMM=False):
        proper = kind.startswith(_PROPER_NOUNS)
        inside = not named.isdisjoint(range(start, start + len(word)))
        words.append((word, proper or after_name or inside))
        start, after_name = start + len(word), proper
    return words


def with_synonyms(
    text: str, synonyms: Mapping[str, Sequence[str]], share: float, rng: random.Random
) -> str:
    """Replace each word that has a synonym, by the chance `share`."""
    if not share or not re.search("[\u4e00-\u9fff]", text):
        return text
    return "".join(
        rng.choice(synonyms[word])
        if word in synonyms and not name and rng.random() < share
        else word
        for word, name in _words(text)
    )


def shuffled(text: str, share: float, rng: random.Random) -> str:
    """Swap neighbouring clauses of a sentence, by the chance `share`, unless one negates."""
    parts = _CLAUSE_ENDS.split(text)  # clauses at even places, their marks between
    for at in range(0, len(parts) - 2, 2):
        one, mark, other = parts[at : at + 3]
        seams = one[:1] + one[-1:] + other[:1] + other[-1:]
        in_a_number = any(map(str.isdigit, seams))
        movable = mark == "," and one and other and not in_a_number
        if movable and not _NEGATION.search(one + other) and rng.random() < share:
            parts[at], parts[at + 2] = other, one
    return "".join(parts)


def is_faithful(text: str, translation: str) -> bool:
    """Whether a back-translation has the same negations, numbers and names."""
    names = [word for word, name in _words(text) if name]
    return _facts(text) == _facts(translation) and all(name in translation for name in names)


class ViewMaker:
    """Draws texts, and gives two views of each. `translations` are their back-translations."""

    def __init__(
        self,
        texts: Sequence[str],
        translations: Mapping[str, str],
        settings: Augmentation,
        tokenizer: Tokenizer,
        positions: int,
    ) -> None:
        self._texts = sorted(dict.fromkeys(filter(None, texts)), key=len)
        self._translations, self._settings = translations, settings
        self._synonyms = read_synonyms(Path(settings.synonym_file or SYNONYMS))
        self._tokenizer, self._positions = tokenizer, positions

    def __call__(self, tokens: int) -> list[list[int]]:
        """As `objective.Views`. The loop seeds `random` for each step."""
        rng = random.Random(random.random())
        # Texts of like length need little padding, and cannot be told apart by their length.
        centre, reach = rng.randrange(len(self._texts)), max(len(self._texts) // 40, 64)
        near = self._texts[max(centre - reach, 0) : centre + reach]
        firsts: list[list[int]] = []
        seconds: list[list[int]] = []
        for text in rng.sample(near, len(near)):
            translation = self._translations.get(text, text)
            faithful = translation == text or is_faithful(text, translation)
            firsts.append(self._view(text, rng))
            seconds.append(self._view(translation if faithful else text, rng))
            if len(firsts) > 1 and 2 * len(firsts) * len(firsts[-1]) >= tokens:
                break
        return firsts + seconds

    def _view(self, text: str, rng: random.Random) -> list[int]:
        text = with_synonyms(text, self._synonyms, self._settings.synonyms, rng)
        text = shuffled(text, self._settings.shuffling, rng)
        return encode(self._tokenizer, [text], self._positions).ids
