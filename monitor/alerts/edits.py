"""Tells an editor's rewording from a standard notice with something else filled in."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

# The characters that must agree on each side of a difference for it to be an edit.
_CONTEXT = 3
# Anything longer is another clause rather than another name, figure or period.
_LONGEST_SWAP = 12
_LONGEST_INSERTION = 4
_LONGEST_NAME = 8

_ROLE = re.compile(
    "(?:[子孙]公司|股东|实控人|董事长?|监事|经理|总裁|总监|秘书|董秘|高管|[行院]长|"
    "债[权务]人|申请人|[原被]告|担保人|对手方|客户|供应商)[^净]{0,2}$"
)
_KIND_OF_PARTY = re.compile(
    "(?:银行|信托|证券|基金|保险|租赁|资本|资管|投资|集团|控股|实业|科技|置业|地产|"
    "[分支]行|工厂|煤矿|项目)"
)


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
        """Or a part of one."""
        shorter, longer = sorted((len(self.ours), len(self.theirs)))
        alike = longer <= min(shorter + 3, _LONGEST_NAME)
        return alike and not (self.ours + self.theirs).replace(".", "").isdigit()

    @property
    def names_a_party(self) -> bool:
        """Whether it also stands where a name does."""
        ends_as_one = (_KIND_OF_PARTY.search(s + self.after[:3]) for s in (self.ours, self.theirs))
        placed = _ROLE.search(self.before) or all(ends_as_one)
        return self.is_swap and self.could_be_a_name and bool(placed)


def short_edits(new: str, told: str) -> Iterator[Edit]:
    """The places where a few characters differ, unless the other text has them elsewhere."""
    edge = "\0" * _CONTEXT
    new, told = edge + new + edge, edge + told + edge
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
    """With a neighbour, because a character or two occur in any text."""
    return not side or (edit.before[-1] + side not in other and side + edit.after[0] not in other)
