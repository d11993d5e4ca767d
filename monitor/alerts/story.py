"""Whether an article only repeats one that has been alerted. When in doubt, it does not."""

from monitor.alerts.edits import short_edits
from monitor.alerts.telling import Telling, pairs_of

_OPENING_CHARACTERS = 60
# The share of character pairs that two tellings have in common when they are about ...
_REWRITE_OVERLAP = 0.4  # ... a company that both open with: a rewrite will do
_SAME_WORDS_OVERLAP = 0.8  # ... anyone else: it must be the same words
# The share of a supporting sentence that must have been told, if it names no company.
_EVIDENCE_OVERLAP = 0.3


def repeats(new: Telling, told: Telling) -> bool:
    """Whether someone who has read `told` would learn of no other occurrence from `new`."""
    named = any(
        all(name in telling.normal[:_OPENING_CHARACTERS] for telling in (new, told))
        for name in new.companies | told.companies
    )
    particulars = zip(new.particulars, told.particulars, strict=True)
    return (
        _overlap(new, told) >= (_REWRITE_OVERLAP if named else _SAME_WORDS_OVERLAP)
        and all(name in told.normal for name in new.companies | new.parties)
        and all(name in new.normal for name in told.companies)
        and (all(name in told.text for name in new.people) or not told.people)
        and all(_is_told(sentence, told) for sentence in new.evidence)
        and new.stages <= told.stages
        and (told.is_fact or not new.is_fact)
        and all(ours <= theirs or not theirs for ours, theirs in particulars)
        and not _has_other_figures(new, told)
        and not _is_filled_in_otherwise(new, told, named=named)
    )


def is_reprint(new: Telling, told: Telling) -> bool:
    """Whether its supporting sentences stand in `told` word for word, so that no doubt is left."""
    return all(sentence in told.text for sentence in new.evidence)


def _overlap(new: Telling, told: Telling) -> float:
    return len(new.pairs & told.pairs) / max(min(len(new.pairs), len(told.pairs)), 1)


def _is_told(sentence: str, told: Telling) -> bool:
    pairs = pairs_of(sentence)
    known = sum(pair in told.text for pair in pairs) >= _EVIDENCE_OVERLAP * len(pairs)
    return known or any(name in sentence for name in told.companies)


def _has_other_figures(new: Telling, told: Telling) -> bool:
    """Whether no amounts agree, or each has a figure of its own for the same thing."""
    ours, theirs = ([f for f in t.figures if f.is_amount] for t in (new, told))
    if ours and theirs and not any(amount.is_among(theirs) for amount in ours):
        return True
    only_ours, only_theirs = (
        {(f.lead_in, f.unit) for f in one.figures if not f.is_among(other.figures)}
        for one, other in ((new, told), (told, new))
    )
    return bool(only_ours & only_theirs)


def _is_filled_in_otherwise(new: Telling, told: Telling, *, named: bool) -> bool:
    """An editor rewords in many places. A second notice differs in one, or in a party's name."""
    edits = list(short_edits(new.words, told.words))
    if any(edit.names_a_party for edit in edits):
        return True
    # With no company to go by, whatever each has of its own may be its company's name.
    if not named and any(e.ours for e in edits) and any(e.theirs for e in edits):
        return True
    if len({(e.ours, e.theirs) for e in edits}) != 1:
        return False
    edit = edits[0]
    is_all = edit.is_swap and new.words.replace(edit.ours, edit.theirs) == told.words
    may_be_the_company = not named and len(edit.ours + edit.theirs) > 1
    return (
        (is_all or _overlap(new, told) >= _SAME_WORDS_OVERLAP)
        and edit.could_be_a_name
        and (edit.is_swap or edit.touches_a_name or may_be_the_company)
    )
