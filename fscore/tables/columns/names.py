"""Column names: making them usable, and what they say about a column."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fscore.tables.cells.grid import matches
from fscore.tables.levels import fold, tidy

Role = Literal["person", "id", "record", "index", "key", "code", "measure", "date", ""]

_ID = "(id|ids|identifier|uuid|guid|uid|key)"
_NUMBER = "(nbr|no|nr|num|number|nummer|numero|#|ref|hash)"
# PT is also prothrombin time, and `child` may be a count: the second kind needs `id` or the like.
_PATIENT = "(patient|paciente|paziente|subject|subj|participant|proband|person|respondent)"
_PERSON = (
    f"({_PATIENT}|patienten|pat|pt|usubj|individual|member|beneficiary|bene|client|donor"
    "|recipient|volunteer|infant|child|enrollee|empi)"
)
_MASKED = "(anon|anonymous|anonymi[sz]ed|pseudo|pseudonymi[sz]ed|de ?identified|hash|hashed|masked)"
_RECORD = (
    "(encounter|enc|visit|admission|hadm|stay|icustay|episode|record|rec|case|fall|sample|specimen"
    "|accession|account|acct|claim|study|exam|scan|row|registration)"
)
_NUMBERED = "(serial|seq|s|sl|sr|line|reg|hospital|phone|mobile|insurance|policy|id|sample code)"
# Each is searched for in the name's words, in lower case. The first that is found decides.
_ROLES: dict[Role, str] = {
    "person": (
        rf"(^| ){_PERSON} ?((study|unique|durable|{_MASKED}) )?({_ID}|{_NUMBER}|code|pseudonym)"
        rf"( {_MASKED}| new| ?\d)?$|^{_MASKED} ?p?id$|^p?id {_MASKED}$|^(pseudonym|deid|enrolid)$"
        rf"|^({_ID}|{_NUMBER}|code) ?{_PERSON}$|^({_PATIENT}|id|pid|eid|rid|seqn|uniquepid|empi)$"
        rf"|(^| )(mrn[o#]?|ssn|uhid|nhi)( |$)|^urn$"
        rf"|^(nhs|chi|ur|chart|medical record|social security) ?{_NUMBER}$"
    ),
    "id": (
        rf"(^| ){_RECORD} ?{_ID}$|^(patient|icu)\w*stayid$|^(sample|record|case) code$"
        rf"|^((research|unique) ?{_ID}|uid|uuid|guid)$"
    ),
    "record": (
        rf"(^| )({_RECORD}|{_NUMBERED}) ?{_NUMBER}$|^(sample|specimen|accession|csn|barcode)$"
        rf"|^(({_PERSON}|first|last|full|family|given|sur|file) ?)?name$|^e ?mail$"
    ),
    "index": r"^(unnamed 0( \d)?|index|idx|row|row ?names?|obs|level 0|no|nr|#)$",
    "key": rf"(^| ){_ID}( \d)?$|^id [a-z]|(hospital|site|cent(er|re)|ward|unit|provider)id$",
    "code": (
        r"(^| )(code|zip|zipcode|postcode|plz|fips|icd|icd\d+[a-z]*|drg|cpt|hcpcs|ndc|loinc"
        r"|snomed|npi)( ?\d+| cm| primary| main| dx| diag\w*)*$| cd$"
        r"|^((primary|principal|main|secondary|admit\w*) )?(diag|dx|diagnosis) ?\d*$"
    ),
    "measure": (
        r"(^| )(age|weight|height|counts?|cnt|days|hours|minutes|seconds|years|duration|score|total"
        r"|costs?|charges?|amount|level|value|rate|volume|load|pressure|percent|pct|[sd]?bp"
        r"|glucose|platelets?|plt|wbc|rbc|mg|ml|dl|kg|cm|mm|g)( |$)|^(n|num|number) "
    ),
    "date": (
        r"(^| )(date|datetime|timestamp|dt|dttm|dob|dod|datum|fecha|birthday)( |$)|^date"
        r"|[a-z](date|datum)$|[a-z]{2}da?tm?$"
        r"|^(admission|discharge|onset|admitted|discharged|born|([a-z]+ed|born|seen) (at|on))$"
    ),
}


class NameLookup:
    """Positions by name. Letter case and spacing matter only between twins."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name: at for at, name in enumerate(names)}

    @cached_property
    def folded(self) -> dict[str, list[int]]:
        folded: dict[str, list[int]] = {}
        for name, at in self._exact.items():
            folded.setdefault(fold(name), []).append(at)
        return folded

    def position(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        twins = self.folded.get(fold(name), [])
        return twins[0] if len(twins) == 1 else None


def unique_names(given: Sequence[str]) -> list[str]:
    """Tidy names, with blank and repeated ones named as pandas names them."""
    names = [tidy(name) or f"Unnamed: {position}" for position, name in enumerate(given)]
    taken = set(names)
    if len(taken) == len(names):
        return names
    uses: Counter[str] = Counter()
    for position, name in enumerate(names):
        while uses[name] and names[position] in taken:
            names[position] = f"{name}.{uses[name]}"
            uses[name] += 1
        taken.add(names[position])
        uses[name] = uses[name] or 1
    return names


def name_words(names: Sequence[str]) -> list[str]:
    """Each name as its words in lower case: `followUp_days` is `follow up days`."""
    words: list[str] = _split(pa.array(names, pa.string()), signs="").to_pylist()
    return words


def may_count_rows(name: str, repeats: bool) -> bool:
    """A plain `id` that never repeats may only number the rows of its own table."""
    return name.lower() == "id" and not repeats


def roles(names: Sequence[str]) -> dict[int, Role]:
    """What the names that say something say, by position. `PatientID` is `patient id`."""
    # Numbered features say nothing, and come by the thousand.
    given = pa.array(names, pa.string())
    telling = np.flatnonzero(~matches(given, r"^[fxvFXV]?\d+$"))
    words = _split(given.take(telling), signs="#")
    found: dict[int, Role] = {}
    for role, pattern in reversed(_ROLES.items()):
        found |= dict.fromkeys(telling[matches(words, pattern)].tolist(), role)
    return found


def _split(names: pa.Array, signs: str) -> pa.Array:
    """Words are made of letters, digits and `signs`."""
    # Arrow compiles a pattern at each call, which takes milliseconds for Unicode's classes.
    plain = pc.all(pc.string_is_ascii(names), min_count=0).as_py()
    hump, word = ("([a-z])([A-Z])", "a-z0-9") if plain else (r"(\p{Ll})(\p{Lu})", r"\pL\pN")
    words = pc.replace_substring_regex(names, hump, r"\1 \2")
    words = pc.replace_substring_regex(pc.utf8_lower(words), f"[^{word}{signs}]+", " ")
    return pc.utf8_trim_whitespace(words)
