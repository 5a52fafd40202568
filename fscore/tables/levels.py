"""When two spellings are one level, and the order of levels."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

GAPS = (
    r"(?i)^(|\?+|\.|n/?a|n\.a\.?|nan|nat|null|\(null\)|<na>|\\n|[-+]?inf(inity)?|err:\d+|#{3,}"
    r"|#(n/?a|nv|name\?|(div/0|value|ref|num|null|spill|calc|wert|zahl|bezug|valeur)!))$"
)
"""The spellings of a missing value."""

INITIALS = {"y": "yes", "n": "no", "m": "male", "f": "female"}
"""Letters that are one level with their word."""

_TRUTHS = {"true": True, "yes": True, "t": True, "1": True, "false": False, "no": False, "0": False}
_GAP = re.compile(GAPS)
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?")
_INVISIBLE = dict.fromkeys([0x00, 0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF])
_ALLELES = re.compile(r"(?:([a-z])[/|]?\1 ?)+")
_ODD_CASE = re.compile(r"(?=[^ ]*$)(?=.*[a-z]).*[A-Za-z0-9][A-Z]")
"""One word that is not in lower, upper or title case."""
_DECIMAL_CODE = re.compile(r"[0-9]+\.[0-9]+")


class Folded(str):
    """A level of a table stored in format 1. It stands for every spelling that has its key."""


def tidy(text: str) -> str:
    """The text with single spaces, composed accents and no invisible characters."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """Tidy text in lower case, with plain forms of wide letters and of the minus sign."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    return tidy(text).casefold()


def spell_number(value: float) -> str:
    """The shortest spelling that reads back as this number; 1.0 is `1`."""
    return str(int(value)) if value.is_integer() and abs(value) < 2**63 else repr(value)


def level_key(value: str | int | float | bool) -> str:
    """The form under which two spellings are one level.

    `Yes`, `YES ` and `Y` agree, as do 1, 1.0 and `"1"`, and True and `"true"`. `007` is not 7.
    Every spelling of a gap gives `""`.
    """
    text = fold(str(value))
    if not _NUMBER.fullmatch(text):
        word = text.rstrip(".") or text
        return "" if _GAP.match(text) else INITIALS.get(word, word)
    number = float(text)
    # A float would round a long integer, and merge two identifiers.
    if math.isinf(number) or (abs(number) >= 2**53 and text.lstrip("-").isdigit()):
        return text
    return spell_number(number)


def figure_key(spelling: str) -> str:
    """As `level_key`, for a column of codes in which 345.1 is not 345.10."""
    return spelling if _DECIMAL_CODE.fullmatch(spelling) else level_key(spelling)


def case_key(spelling: str) -> str:
    """As `level_key`, for a column in which `Aa` is not `aa`."""
    return tidy(unicodedata.normalize("NFKC", spelling)).rstrip(".")


KEYS = {"folded": level_key, "figures": figure_key, "cased": case_key, "exact": tidy}
"""The ways in which a column's spellings become its levels."""


def case_matters(spellings: Collection[str]) -> bool:
    """Whether some spellings differ only in case, and are yet different values.

    Genotypes such as `Aa` and `aa` are, and so are labels in no usual case, such as `CcDEe`
    or random identifiers.
    """
    twins: dict[str, set[str]] = {}
    for spelling in map(tidy, spellings):
        twins.setdefault(spelling.lower(), set()).add(spelling)
    # Beside `AG` or `III`, `AA` and `II` are base calls or stages, which are typed in any case.
    plain = any(
        re.fullmatch(r"i|iii|[a-z]{2}", key) and not _ALLELES.fullmatch(key) for key in twins
    )
    random = sum(bool(_ODD_CASE.match(word)) for word in spellings) > max(10, len(spellings) / 2)
    for key, alike in twins.items():
        if len(alike) < 2:
            continue
        mixed = any(word not in (key, key.upper()) for word in alike) and key != "ii"
        one_allele = len(twins) == len(key) == 1 and key not in (*INITIALS, "x")
        if one_allele or (_ALLELES.fullmatch(key) and (mixed or not plain)):
            return True
        if random or sum(bool(_ODD_CASE.match(word)) for word in alike) > 1:
            return True
    return False


def match_levels(
    values: Iterable[str | int | float | bool], levels: Iterable[str]
) -> list[int | None]:
    """The position of each value among a column's levels, or None.

    The exact spelling wins. Any other is matched when it can only mean that one level.
    """
    values, levels = list(values), list(levels)
    if any(isinstance(word, Folded) for word in (*values, *levels)):
        folded = {level_key(level): position for position, level in enumerate(levels)}
        return [folded.get(level_key(value)) for value in values]
    words, known = [tidy(str(value)) for value in values], [tidy(level) for level in levels]
    exact, given = {level: position for position, level in enumerate(known)}, set(words)
    if given <= exact.keys():
        return [exact[word] for word in words]
    alike: dict[str, list[str]] = {}
    for level in exact:
        alike.setdefault(level_key(level), []).append(level)
    cased = case_matters(given | exact.keys())

    def place(word: str) -> int | None:
        twins = [word] if word in exact else alike.get(level_key(word), [])
        if len(twins) != 1:
            return None
        [level] = twins
        # Values that list both 345.1 and 345.10, or both `a` and `A`, tell the two apart.
        rivals = level in given and (
            any(map(_DECIMAL_CODE.fullmatch, (word, level)))
            or (len(word) == 1 and level_key(word) == word.lower())
        )
        other_case = cased and word.lower() == level.lower() and level_key(word)
        return None if word != level and (rivals or other_case) else exact[level]

    return list(map(place, words))


def truth_of(spelling: str) -> bool | None:
    """Whether a word says yes or no, as True, 1 and `Y` do; None if it says neither."""
    return False if spelling in ("f", "F") else _TRUTHS.get(level_key(spelling))


def truth_levels(levels: Sequence[str]) -> dict[bool | None, int]:
    """The positions of the level for yes and the level for no, if a column has one of each.

    Beside 2, the level 1 is no `yes`.
    """
    truths = list(map(truth_of, levels))
    numbered = (_NUMBER.fullmatch(level) for level in levels if truth_of(level) is None)
    if truths.count(True) != 1 or truths.count(False) != 1 or any(numbered):
        return {}
    return {True: truths.index(True), False: truths.index(False)}


def named_levels(values: Sequence[str | int | float | bool], levels: Iterable[str]) -> list[int]:
    """The positions of the levels that any of these values means, in rising order."""
    places = match_levels(values, levels) if values else []
    return sorted({place for place in places if place is not None})


def merge_levels(
    spellings: Sequence[str], counts: Sequence[int], rule: str
) -> dict[str, list[int]]:
    """Map each level, under its commonest spelling, to the positions of its spellings.

    `rule` is one of `KEYS`. Numbers come first, by value, and then text, by key.
    """
    members: dict[str, list[int]] = {}
    for position, key in enumerate(map(KEYS[rule], spellings)):
        members.setdefault(key, []).append(position)
    numbers = sorted((float(key), key) for key in members if _NUMBER.fullmatch(key))
    levels = {key: members.pop(key) for _, key in numbers}
    for key in sorted(members) if rule == "folded" else sorted(sorted(members), key=level_key):
        _, commonest = min((-counts[position], spellings[position]) for position in members[key])
        levels[tidy(commonest)] = members[key]
    return levels
