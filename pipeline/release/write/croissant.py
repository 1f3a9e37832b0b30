"""croissant.json: a release described in MLCommons' Croissant 1.0, from which other tools can load it."""

from typing import Any

import pyarrow as pa

from pipeline.release.stored import file_pattern, stored_columns, stored_files
from pipeline.release.write.about import SUMMARY, About
from rota.release import Release, schema
from rota.release.licences import addresses

_PARQUET = "application/x-parquet"
_TERMS = """
    citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes
    isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate
    separator source subField transform
"""
# The standard context of the specification. Validators warn of one that lacks any of its terms.
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_SCALARS = (
    (pa.types.is_string, "sc:Text"),
    (pa.types.is_boolean, "sc:Boolean"),
    (pa.types.is_integer, "sc:Integer"),
    (pa.types.is_floating, "sc:Float"),
)


def describe_dataset(release: Release) -> dict[str, Any]:
    """Describe each table that the release has as a record set, with a field for each of its columns."""
    about, tables = About.of(release), [table for table in schema.TABLES if stored_files(release, table)]
    licences = set(release.table(["license"])["license"].to_pylist())
    stated = {
        "version": about.version,
        "url": about.url,
        "creator": about.creator and {"@type": "sc:Organization", "name": about.creator},
        "datePublished": about.date_published,
    }
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": about.name,
        **{key: value for key, value in stated.items() if value},
        "description": "\n\n".join(filter(None, [about.description, SUMMARY, about.canary])),
        "citeAs": about.bibtex,
        "license": [_licence(it) for it in sorted({licence or "unknown" for licence in licences})],
        "identifier": release.digest,
        "distribution": [resource for table in tables for resource in _resources(release, table)],
        "recordSet": [_record_set(release, table) for table in tables],
    }


def _licence(name: str) -> dict[str, Any]:
    links = addresses(name)
    return {"@type": "sc:CreativeWork", "name": name} | (
        {"url": links if links[1:] else links[0]} if links else {}
    )


def _name(table: str) -> str:
    return table.removesuffix(".parquet")


def _resources(release: Release, table: str) -> list[dict[str, Any]]:
    """The set of a table's files, which the fields read, and then each file with its hash."""
    name = f"{_name(table)}-files"
    files = [
        {"@type": "cr:FileObject", "@id": file, "name": file, "contentUrl": file, "encodingFormat": _PARQUET}
        | {"sha256": release.manifest.files[file]}
        for file in stored_files(release, table)
    ]
    return [
        {
            "@type": "cr:FileSet",
            "@id": name,
            "name": name,
            "encodingFormat": _PARQUET,
            "includes": file_pattern(table),
        },
        *files,
    ]


def _record_set(release: Release, table: str) -> dict[str, Any]:
    stored = stored_columns(release, table)
    fields = [_field(_name(table), *column) for column in schema.COLUMNS[table] if column[0] in stored]
    return {"@type": "cr:RecordSet", "@id": _name(table), "name": _name(table), "field": fields}


def _field(table: str, column: str, kind: pa.DataType, meaning: str) -> dict[str, Any]:
    field: dict[str, Any] = {
        "@type": "cr:Field",
        "@id": f"{table}/{column}",
        "name": column,
        "description": meaning,
    }
    source = {"fileSet": {"@id": f"{table}-files"}, "extract": {"column": column}}
    if kind == schema.IMAGE:
        return field | {"dataType": "sc:ImageObject", "source": source | {"transform": {"jsonPath": "bytes"}}}
    while pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        kind, field["repeated"] = kind.value_type, True
    if not pa.types.is_struct(kind):
        return field | {"dataType": _data_type(kind), "source": source}
    parts = [
        {"@type": "cr:Field", "@id": f"{table}/{column}/{part.name}", "name": part.name}
        | {"dataType": _data_type(part.type), "source": source | {"transform": {"jsonPath": part.name}}}
        for part in kind
    ]
    return field | {"subField": parts}


def _data_type(kind: pa.DataType) -> str:
    return next(name for applies, name in _SCALARS if applies(kind))
