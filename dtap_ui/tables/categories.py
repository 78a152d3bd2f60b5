"""Spellings of a category that differ only in letter case."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

# Shorter values are codes, in which case can matter, as in the genotypes AA, Aa and aa.
_MIN_WORD_LENGTH = 3


def group_case_variants(spellings: Iterable[str]) -> list[list[str]]:
    """Return each group of two or more distinct `spellings` that differ only in letter case."""
    groups = defaultdict(list)
    for spelling in dict.fromkeys(spellings):
        groups[spelling.casefold()].append(spelling)
    return [group for group in groups.values() if len(group) > 1]


def is_typed_word(spelling: str) -> bool:
    """Return whether `spelling` is a word in a case that people type: north, North or NORTH."""
    is_word = len(spelling) >= _MIN_WORD_LENGTH or spelling.casefold() == "no"
    return is_word and all(
        word[1:] in (word[1:].lower(), word[1:].upper()) for word in spelling.split()
    )


def match_fitted_levels(spellings: Iterable[str], fitted_levels: Sequence[str]) -> dict[str, str]:
    """Map each word of `spellings` to the fitted level that differs from it only in letter case.

    The result is empty if letter case distinguishes any of `fitted_levels`.
    """
    if group_case_variants(fitted_levels):
        return {}
    levels = {level.casefold(): level for level in fitted_levels}
    return {word: levels.get(word.casefold(), word) for word in filter(is_typed_word, spellings)}
