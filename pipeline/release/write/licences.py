"""Icons' licences, as people write them, turned into ids that the Hugging Face Hub accepts in a card."""

import re
from collections.abc import Iterable

# From https://huggingface.co/docs/hub/repositories-licenses, less the licences of particular models.
# The Hub refuses the upload of a card that has any other id.
_LISTED = """
    afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0
    c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0
    cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0
    cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0 ecl-2.0 epl-1.0 epl-2.0 etalab-2.0
    eupl-1.1 gfdl gpl gpl-2.0 gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr lppl-1.3c mit mpl-2.0 ms-pl ncsa
    odbl odc-by ofl-1.1 osl-3.0 other pddl postgresql unknown unlicense wtfpl zlib
"""
_IDS = frozenset(_LISTED.split())
_OTHER_NAMES = {
    "cc0": "cc0-1.0",
    "cc-0": "cc0-1.0",
    "odbl-1.0": "odbl",
    "odc-by-1.0": "odc-by",
    "pddl-1.0": "pddl",
    "sil-ofl-1.1": "ofl-1.1",
    "sil-open-font-1.1": "ofl-1.1",
}
# These say which later versions or font names may be used. The Hub's ids do not tell them apart.
_RIDER = re.compile(r"[- ](or[- ]later|only|(no-)?rfn)\b|(?<=\d)\+")
_FILLER = {"the", "license", "licence", "version", "international", "unported", "universal"}


def hub_ids(licences: Iterable[str | None]) -> list[str]:
    """Give the sorted ids of these licences. One that the Hub does not list is `other`.

    An expression such as "(MIT AND OFL-1.1)" gives an id for each of its licences.
    """
    names = (_RIDER.sub("", (licence or "unknown").lower()) for licence in licences)
    return sorted({_hub_id(part) for name in names for part in re.split(r"\s(?:and|or)\s", name)})


def _hub_id(name: str) -> str:
    words = re.findall(r"[^\s(),_-]+", re.sub(r"v(?=\d)", " ", name))
    plain = "-".join(word for word in words if word not in _FILLER)
    return (
        next((each for each in (plain, f"{plain}.0", _OTHER_NAMES.get(plain)) if each in _IDS), None)
        or "other"
    )
