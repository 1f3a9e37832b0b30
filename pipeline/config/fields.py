"""What a field of the recipe or of the options says of itself. All else about it is derived from that."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

_KINDS = {"integer": int, "number": float, "boolean": bool, "array": list, "string": str}


class Section(BaseModel):
    """Some fields, each made by `setting`. In the recipe's file, a section is a table."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Setting:
    """One field's meaning and rules. `settings_in` fills in its `name` and JSON `schema`."""

    meaning: str
    flag: str | None = None
    """Its flag of `rota build`, such as `--test-size N`. The Launchpad then has it too, as `test_size`."""
    public: bool = False
    """A copy without the test split may show it."""
    pinned: bool = False
    """The published recipe takes no other value, and its flag makes a custom release."""
    inherited: bool = True
    """The next version takes it over. The items of such a list add up."""
    describes: bool = False
    """It changes no task, so it does not change a build's default folder."""
    with_from: bool = False
    """It may be given beside `--from`."""
    path: Callable[[Path, str], str] | None = None
    """It names files. This makes a value start from the folder of the recipe's file."""

    name: str = ""
    default: Any = field(default=None, compare=False)
    schema: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def key(self) -> str:
        """Its name among a build's options. `from` is a word of Python's."""
        name = str(self.flag).split()[0].removeprefix("--").replace("-", "_")
        return "from_release" if name == "from" else name

    @property
    def kind(self) -> Any:
        """The type of its value, or `Any` if it has several."""
        return _KINDS.get(self.schema.get("type", ""), Any)


def setting(default: Any, meaning: str, flag: str | None = None, **rules: Any) -> Any:
    """Make a field of a section, with any of the rules of `Setting`."""
    made = Field(default)
    made.metadata.append(Setting(meaning, flag, default=default, **rules))
    return made


def settings_in(section: type[Section], prefix: str = "") -> Iterator[Setting]:
    """Yield the fields of a section and of those within it, under names such as `split.test_size`."""
    schemas = section.model_json_schema()["properties"]
    for name, about in section.model_fields.items():
        if isinstance(about.default, Section):
            yield from settings_in(type(about.default), f"{name}.")
            continue
        (found,) = (item for item in about.metadata if isinstance(item, Setting))
        choices = [it for it in schemas[name].get("anyOf", [schemas[name]]) if it["type"] != "null"]
        schema = choices[0] if len(choices) == 1 else {}
        yield replace(found, name=prefix + name, schema=schema)
