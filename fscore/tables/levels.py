"""When two spellings are one level, and the order of levels."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

GAPS = (
    r"(?i)^(|\?+|\.|n/?a|n\.a\.?|nan|nat|null|\(null\)|<na>|\\n|[-+]?inf(inity)?|err:\d+|#{3,}"
    r"|#(n/?a|nv|name\?|(div/0|value|ref|num|null|spill|calc|wert|zahl|bezug|valeur)!))$"
)
"""The spellings of a missing value."""

INITIALS = {"y": "yes", "n": "no", "m": "male", "f": "female"}
"""Letters that are one level with their word."""

_GAP = re.compile(GAPS)
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?")
_INVISIBLE = dict.fromkeys([0x00, 0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF])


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


def match_levels(
    values: Iterable[str | int | float | bool], levels: Iterable[str]
) -> list[int | None]:
    """The position of each value among a column's levels, however it is spelled, or None."""
    place = {level_key(level): position for position, level in enumerate(levels)}
    return [place.get(level_key(value)) for value in values]


def merge_levels(spellings: Sequence[str], counts: Sequence[int]) -> dict[str, list[int]]:
    """Map each level, under its commonest spelling, to the positions of its spellings.

    Numbers come first, by value, and then text, by key.
    """
    members: dict[str, list[int]] = {}
    for position, spelling in enumerate(spellings):
        members.setdefault(level_key(spelling), []).append(position)
    numbers = sorted((float(key), key) for key in members if _NUMBER.fullmatch(key))
    levels = {key: members.pop(key) for _, key in numbers}
    for _, positions in sorted(members.items()):
        _, commonest = min((-counts[position], spellings[position]) for position in positions)
        levels[tidy(commonest)] = positions
    return levels
