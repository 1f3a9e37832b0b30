"""Icons' licences, as people write them: their addresses, and their ids on the Hugging Face Hub."""

import re
from collections.abc import Iterable
from typing import Any

# From https://huggingface.co/docs/hub/repositories-licenses, less the licences of particular models.
# The Hub refuses the upload of a card that has any other id. These are spelt as SPDX spells them.
_IN_SPDX = """
    AFL-3.0 AGPL-3.0 Apache-2.0 Artistic-2.0 BSD-2-Clause BSD-3-Clause BSD-3-Clause-Clear BSL-1.0
    CDLA-Permissive-1.0 CDLA-Permissive-2.0 CDLA-Sharing-1.0 ECL-2.0 EPL-1.0 EPL-2.0 etalab-2.0 EUPL-1.1
    GPL-2.0 GPL-3.0 ISC LGPL-2.1 LGPL-3.0 LPPL-1.3c MIT MPL-2.0 MS-PL NCSA OFL-1.1 OSL-3.0 PostgreSQL
    Unlicense WTFPL Zlib
"""
_OTHERWISE_LISTED = """
    bsd c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0
    cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0
    cc-by-sa-4.0 cc0-1.0 gfdl gpl lgpl lgpl-lr odbl odc-by other pddl unknown
"""
_SPDX = {name.lower(): name for name in _IN_SPDX.split()}
_SPDX |= {"odbl": "ODbL-1.0", "odc-by": "ODC-By-1.0", "pddl": "PDDL-1.0", "0bsd": "0BSD", "mit-0": "MIT-0"}
_IDS = frozenset(f"{_IN_SPDX.lower()} {_OTHERWISE_LISTED}".split())
_CREATIVE_COMMONS = re.compile(r"cc-(by(?:-nc)?(?:-sa|-nd)?)-(\d(?:\.\d)?)(?:-([a-z]{2}|igo))?")
_ADDRESS = re.compile(r"https?://[\w./%#?=&~+-]*[\w/]", re.ASCII)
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
_SPELT_OUT = {
    "creative commons": "cc",
    "attribution": "by",
    "share.?alike": "sa",
    "non.?commercial": "nc",
    r"no.?deriv\w*": "nd",
}
_FILLER = {"the", "license", "licence", "version", "international", "unported", "universal"}


def hub_ids(licences: Iterable[str | None]) -> list[str]:
    """Give the sorted ids of these licences. One that the Hub does not list is `other`.

    An expression such as "(MIT AND OFL-1.1)" gives an id for each of its licences.
    """
    return sorted({name if name in _IDS else "other" for it in licences for name in _plain_names(it)})


def hub_header(licences: Iterable[str | None]) -> dict[str, Any]:
    """Give the entries of a card's header for these licences. The Hub wants a name and a link for `other`."""
    header: dict[str, Any] = {"license": hub_ids(licences := set(licences))}
    if unlisted := sorted(
        {name for it in licences for name in _plain_names(it) if name not in _IDS - {"other"}}
    ):
        name = "-".join(re.findall(r"[a-z0-9.]+", " and ".join(unlisted)))[:100].strip("-") or "other"
        own = {it for it in licences if "other" in hub_ids([it])}
        links = {link for it in own for link in addresses(it)} - {_address(name) for name in _IDS}
        link = (
            min(links) if len(links) == len(unlisted) == 1 and min(links).startswith("https") else "LICENSE"
        )
        header |= {"license_name": name, "license_link": link}
    return header


def addresses(licence: str | None) -> list[str]:
    """Give the address of each licence that this text names, as far as it is known or stated."""
    found = [*map(_address, _plain_names(licence)), *_ADDRESS.findall(licence or "")]
    return list(dict.fromkeys(filter(None, found)))


def with_addresses(licence: str | None) -> str:
    """Name a licence in plain text, with its address. CC BY asks for that with every copy."""
    unsaid = (address for address in addresses(licence) if address not in str(licence))
    return ", ".join([licence or "licence unknown", *unsaid])


def credit_lines(credits: Iterable[tuple[str | None, str | None]]) -> list[str]:
    """Give a line of plain text for each different author and licence."""
    lines = (f"{author or 'unknown'} ({with_addresses(licence)})" for author, licence in set(credits))
    return sorted({" ".join(line.split()) for line in lines})


def _plain_names(licence: str | None) -> list[str]:
    text = _RIDER.sub("", (_ADDRESS.sub("", licence or "unknown").strip() or "other").lower())
    return [_plain_name(part) for part in re.split(r"\s(?:and|or)\s", text)]


def _plain_name(name: str) -> str:
    for words, short in _SPELT_OUT.items():
        name = re.sub(words, short, name)
    plain = "-".join(
        it for it in re.findall(r"[^\s(),_-]+", re.sub(r"v(?=\d)", " ", name)) if it not in _FILLER
    )
    return next((it for it in (plain, f"{plain}.0", _OTHER_NAMES.get(plain)) if it in _IDS), None) or plain


def _address(name: str) -> str | None:
    if name == "cc0-1.0":
        return "https://creativecommons.org/publicdomain/zero/1.0/"
    if match := _CREATIVE_COMMONS.fullmatch(name):
        place = f"{match[3]}/" if match[3] else ""
        return f"https://creativecommons.org/licenses/{match[1]}/{float(match[2])}/{place}"
    return f"https://spdx.org/licenses/{_SPDX[name]}.html" if name in _SPDX else None
