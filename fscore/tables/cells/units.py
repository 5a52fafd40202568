"""Tell whether two units are one, and find the unit in a column's name."""

import re

from fscore.tables.levels import fold

_SPELLINGS = {
    "year": "y|yrs?|years?",
    "month": "mos?|mths?|months?",
    "week": "wks?|weeks?",
    "day": "d|days?",
    "hour": "h|hrs?|hours?",
    "min": "mins?|minutes?",
    "s": "s|secs?|seconds?",
    "kg": "kgs?|kilos?|kilograms?",
    "g": "g|gm|grams?",
    "μg": "[μu]g|mcg",
    "μmol": "[μu]mol|mcmol|micromol",
    "μl": "[μu]l|mcl|mm3",
    "ml": "ml|cc",
    "u": "i?u|units?",
    "mu": "mi?u",
    "μu": "[μu]i?u",
    "lb": "lbs?|pounds?",
    "in": "in|inch|inche|inches",
    "°c": "°?c|deg ?c|celsius",
    "°f": "°?f|deg ?f|fahrenheit",
    "%": "%|pct|percent",
    "mmhg": "mm ?hg",
}
_SPELLED = re.compile("|".join(f"({pattern})" for pattern in _SPELLINGS.values()))
_EQUAL = {
    "ng/ml": "μg/l",
    "pg/ml": "ng/l",
    "μg/ml": "mg/l",
    "mg/ml": "g/l",
    "μu/ml": "mu/l",
    "mu/ml": "u/l",
    "bpm": "/min",
    "beats/min": "/min",
}
_AMOUNT = r"[kmμunpf]?(?:g|mol|eq|i?u|kat|osm|l)|mcg|cells|x? ?10[\^*e]?\d+"
_PER = r"[dmμu]?l|mol|mmol|kg|g|min|h|day|m2|mm3"
# Single letters and `in` are units only between brackets.
_WORDS = (
    "kg|lbs?|mg|ml|cm|mm|inches|mm ?hg|kpa|bpm|%|pct|percent|fraction|° ?[cf]|deg ?[cf]|celsius"
    "|fahrenheit|years|yrs|months|weeks|days|hours|minutes|seconds"
)
_UNIT = rf"(?:{_AMOUNT})(?: ?/ ?|_per_| per |[_.])(?:{_PER})|[mμunp]?(?:g|mol)[dm]?l|{_WORDS}"
_BRACKETED = re.compile(
    rf"(.*?[^ _])[ _]*[(\[](?:in )?({_UNIT}|{'|'.join(_SPELLINGS.values())}|[ml]|ft)[)\]]"
)
_SUFFIXED = re.compile(rf"(.*?[^ _.,])[ _.,]+(?:in[ _])?({_UNIT})")


def unit_key(unit: str) -> str:
    """The form under which two spellings are one unit: `mcg/L`, `ug/l` and `ng/mL` agree."""
    text = re.sub(r" ?/ ?|_per_| per |[_.]", "/", fold(unit)).replace(" ", "")
    text = re.sub(r"^([mμunp]?(?:g|mol))([dm]?l)$", r"\1/\2", text)
    text = re.sub(r"^x?10[\^*e]?", "10^", text)
    key = "/".join(map(_usual_spelling, text.split("/")))
    return _EQUAL.get(key, key)


def split_unit(name: str) -> tuple[str, str | None]:
    """A folded name without its unit, and the unit: `Glucose (mg/dL)`, `weight_kg`."""
    text = fold(name)
    found = len(text) < 200 and (_BRACKETED.fullmatch(text) or _SUFFIXED.fullmatch(text))
    return (found[1], found[2]) if found else (text, None)


def _usual_spelling(part: str) -> str:
    found = _SPELLED.fullmatch(part)
    return list(_SPELLINGS)[(found.lastindex or 0) - 1] if found else part
