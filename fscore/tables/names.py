"""Column names: making them usable, and what they say about a column."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fscore.tables.grid import matches
from fscore.tables.levels import tidy

Role = Literal["person", "id", "record", "key", "code", "date", "measure", ""]

_ID = "(id|ids|identifier|uuid|guid|uid|key)"
_NUMBER = "(nbr|no|nr|num|number|nummer|numero|#|ref|code|hash)"
_PERSON = (
    "(patient|patienten|pat|pt|subject|subj|usubj|participant|person|individual|member|proband"
    "|beneficiary|bene|client|donor|volunteer|respondent|paciente|paziente|infant|child|empi)"
)
_RECORD = (
    "(encounter|enc|visit|admission|hadm|stay|icustay|episode|record|rec|case|fall|sample|specimen"
    "|accession|account|acct|claim|order|study|exam|scan|row|serial|seq|sl|sr|s|line|registration"
    "|reg|phone|mobile|insurance|policy|id|(sample|specimen) code)"
)
# Each is searched for in the name's words, in lower case. The first that is found decides.
_ROLES: dict[Role, str] = {
    "person": (
        rf"(^| ){_PERSON} ?(study |unique |anon )?({_ID}|{_NUMBER})( hash(ed)?| anon| ?\d)?$"
        rf"|^({_ID}|{_NUMBER}) ?{_PERSON}$|^({_PERSON}|id|pid|eid|rid|seqn|uniquepid)$"
        rf"|(^| )(mrn|ssn|uhid|nhi)( |$)|^(nhs|chart|medical record|social security) ?{_NUMBER}$"
    ),
    "id": rf"(^| ){_RECORD} ?{_ID}$",
    "record": (
        rf"(^| ){_RECORD} ?{_NUMBER}$|^(sample|specimen|accession|csn|barcode|e ?mail)$"
        rf"|^(({_PERSON}|first|last|full|family|given|sur|file) ?)?name$|^(patient|icu)\w*stayid$"
    ),
    "key": rf"(^| ){_ID}( \d)?$|^id [a-z]|^(unnamed \d+|index|idx|row|rownames|obs|level 0)$",
    "date": r"(^| )(date|datetime|timestamp|dt|dttm|dob|dod|datum|fecha)( |$)|[a-z]{3}date$",
    "measure": (
        r"(^| )(age|weight|height|count|counts|cnt|days|hours|minutes|years|duration|score|total"
        r"|cost|costs|charges|amount|level|rate|volume|load|platelets?|pressure|percent|pct"
        r"|n|num|number|mg|ml|kg|cm|mm|g)( |$)"
    ),
    "code": (
        r"(^| )(code|cd|zip|zipcode|postcode|postal|plz|fips|icd|icd\d+\w*|drg|cpt|hcpcs|ndc|loinc"
        r"|snomed|npi)( |$)|^(\w+ )?(diag|dx|diagnosis) ?\d*$|(hospital|site|ward|unit|provider)id$"
    ),
}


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


def roles(names: Sequence[str]) -> dict[int, Role]:
    """What the names that say something say, by position. `PatientID` is `patient id`."""
    # Most names in a wide table are genes or numbered features, and say nothing.
    given = pa.array(names, pa.string())
    telling = np.flatnonzero(~matches(given, r"^[A-Za-z]{0,2}[\d_]*\d{2}|^[fxvFXV]\d+$"))
    words = pc.replace_substring_regex(given.take(telling), r"(\p{Ll})(\p{Lu})", r"\1 \2")
    words = pc.replace_substring_regex(pc.utf8_lower(words), r"[^\pL\pN#]+", " ")
    words = pc.utf8_trim_whitespace(words)
    found: dict[int, Role] = {}
    for role, pattern in reversed(_ROLES.items()):
        found |= dict.fromkeys(telling[matches(words, pattern)].tolist(), role)
    return found
