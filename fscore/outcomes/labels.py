"""What the values of a target say: which mean "not known", and which deny the outcome."""

import re
from collections.abc import Collection, Sequence

from fscore.tables.levels import fold, level_key

_NEGATIVE = frozenset(
    {"0", "-1", "false", "no", "n", "none", "neg", "negative", "absent", "normal", "healthy"}
    | {"benign", "control", "alive", "survived"}
)
_SUBJECT = "(outcome|status|result|data|value)"
_LOST = r"lost to (follow ?up|fu)|ltfu"
_UNKNOWN = (
    r"not ?(yet )?(known|recorded|documented|reported|available|stated|specified|collected|entered"
    r"|ascertained|determined)|unk|unkn|unknown|unkown|n k|un(recorded|reported|available)"
    rf"|no (data|record|information|info)|(don ?t|do not) know|{_LOST}"
    r"|unbekannt|keine angabe|inconnue?|non renseignée?|desconocid[oa]|sconosciut[oa]|non noto"
    r"|desconhecid[oa]|ignorado|onbekend|okänd|okänt|ukjent|ukendt|tuntematon|nieznan[ey]"
)
_LIKELY = (
    r"missing|not (applicable|assessed|evaluated|evaluable|done|tested|measured|answered|asked)"
    r"|not sure|un(documented|determined|specified|evaluable|sure|clear)|no answer|blank"
    r"|tbd|tbc|n [dr]|n ?a"
)
# NR is also a non-responder, and NK a kind of cell.
_POSSIBLE = "nr|nk|nd|u|lost|pending|refused|declined|prefer not to (say|answer)"
_CODE = re.compile(r"-?(9+|9+8|88+|77+)")


def unknown_outcomes(levels: Sequence[str]) -> list[str]:
    """Words such as `Not recorded`, and codes such as 9 or 999 beside the classes 0 and 1."""
    unknown = _written(levels, _UNKNOWN)
    likely, possible = _written(levels, _LIKELY), _written(levels, _POSSIBLE)
    if not any("+" in level for level in levels):
        likely |= {level for level in levels if not level.strip("-\N{EN DASH}\N{EM DASH}")}
    codes = set(filter(_CODE.fullmatch, levels))
    rest = set(levels) - unknown - likely - possible - codes
    if len(rest) >= 2:
        unknown |= likely
        if all(level in set("01234") or not level[-1].isdigit() for level in rest):
            unknown |= codes
        if len(rest) == 2 and negative_level(rest):
            unknown |= possible
    return [level for level in levels if level in unknown]


def lost_levels(levels: Sequence[str]) -> list[str]:
    """Those that say that follow-up ended early. Beside a time, that is censoring."""
    return sorted(_written(levels, f"{_LOST}|lost"))


def negative_level(levels: Collection[str]) -> str | None:
    """The one level that denies the others, as `no` and `notckd` do."""
    keys = {level: level_key(level) for level in levels}

    def denies(key: str) -> bool:
        prefixes = {key.removesuffix(other).strip(" -_") for other in keys.values() if other != key}
        return key in _NEGATIVE or bool(prefixes & {"no", "not", "non"})

    denying = [level for level, key in keys.items() if denies(key)]
    return denying[0] if len(denying) == 1 else None


def _written(levels: Sequence[str], phrase: str) -> set[str]:
    """The levels that say this, as `9 - Unknown` and `Unknown/missing` do."""
    pattern = rf"(\d+ )?({_SUBJECT} )?({phrase})( {_SUBJECT}| (or )?({_UNKNOWN}|{_LIKELY}))?( \d+)?"
    says = re.compile(pattern).fullmatch
    return {level for level in levels if says(" ".join(re.findall(r"[^\W_]+", fold(level))))}
