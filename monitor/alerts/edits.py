"""Tells an editor's rewording from a standard notice with something else filled in."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from monitor.companies import TRADES

# The characters that must agree on each side of a difference for it to be an edit.
_CONTEXT = 3
_EDGE = "\0" * _CONTEXT
# Anything longer is another clause rather than another name, figure or period.
_LONGEST_SWAP = 24
_LONGEST_INSERTION = 4
_LONGEST_NAME = 8

_ROLE = re.compile(
    "(?:[子孙]公司|股东|实控人|董事长?|监事|经理|总裁|总监|秘书|董秘|高管|[行院]长|"
    "债[权务]人|申请人|[原被]告|担保人|对手方|客户|供应商)[^净]{0,2}$"
)
_KIND_OF_PARTY = re.compile(f"{TRADES}|[分支]行|工厂|煤矿|项目")


class Edit(NamedTuple):
    before: str
    ours: str
    theirs: str
    after: str

    @property
    def is_swap(self) -> bool:
        return bool(self.ours and self.theirs)

    @property
    def could_be_a_name(self) -> bool:
        """Or a part of one, or of a code. Not one figure written in two ways."""
        shorter, longer = sorted((len(self.ours), len(self.theirs)))
        alike = longer <= min(shorter + _LONGEST_INSERTION, _LONGEST_NAME)
        both = self.ours + self.theirs
        is_code = self.is_swap and both.isascii() and both.isalnum()
        return alike and (is_code or not any(map(str.isdigit, both)))

    @property
    def touches_a_name(self) -> bool:
        around = self.before[-2:] + self.after[:4]
        return self.before.endswith(_EDGE) or bool(_KIND_OF_PARTY.search(around))

    @property
    def names_a_party(self) -> bool:
        """Whether one name is swapped for another, going by the words around them."""
        sides = (self.ours, self.theirs)
        placed = _ROLE.search(self.before) or all(
            _KIND_OF_PARTY.search(side + self.after[:3]) for side in sides
        )
        whole = min(map(len, sides)) > 1 or len(self.ours) == len(self.theirs)
        return bool(placed) and whole and self.could_be_a_name


def short_edits(new: str, told: str) -> Iterator[Edit]:
    """The places where a few characters differ, unless the other text has them elsewhere."""
    new, told = _EDGE + new + _EDGE, _EDGE + told + _EDGE
    blocks = SequenceMatcher(None, new, told, autojunk=False).get_matching_blocks()
    for left, right in pairwise(block for block in blocks if block.size >= _CONTEXT):
        i, j = left.a + left.size, left.b + left.size
        edit = Edit(new[left.a : i], new[i : right.a], told[j : right.b], new[right.a :])
        longest = max(len(edit.ours), len(edit.theirs))
        if not 0 < longest <= (_LONGEST_SWAP if edit.is_swap else _LONGEST_INSERTION):
            continue
        if _is_foreign(edit.ours, edit, told) and _is_foreign(edit.theirs, edit, new):
            yield edit


def _is_foreign(side: str, edit: Edit, other: str) -> bool:
    """Whether `other` lacks most of its character pairs."""
    if not side:
        return True
    # A part of a name is common enough by itself, so it is looked for with its neighbours.
    span = edit.before[-1] + side + edit.after[0] if edit.is_swap or len(side) == 1 else side
    lacked = [span[i : i + 2] not in other for i in range(len(span) - 1)]
    return 2 * sum(lacked) >= len(lacked)
