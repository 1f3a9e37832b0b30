"""How each trainer wants a conversation laid out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from rota_eval.prompting.prompts import Message

_PARTS = pa.list_(pa.struct([("type", pa.string()), ("text", pa.string())]))
_CHAT = pa.list_(pa.struct([("role", pa.string()), ("content", _PARTS)]))
_PLAIN_CHAT = pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]))


@dataclass(frozen=True)
class Format:
    """One layout of an export.

    `columns` are the text columns, and `fill` gives their values from a request and its answer. `folder` is
    where the files of a `{split}` lie. `advice` tells the user how to train on the export at `{out}`.
    """

    columns: dict[str, pa.DataType]
    fill: Callable[[Sequence[Message], Message], dict[str, Any]]
    folder: str
    advice: str


def chat(messages: Iterable[Message]) -> list[dict[str, Any]]:
    """Return the messages as Hugging Face chat templates take them, with a placeholder for each picture."""

    def content(part: str | bytes) -> dict[str, str]:
        return {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}

    return [{"role": m.role, "content": [content(part) for part in m.parts]} for m in messages]


def pictures(messages: Iterable[Message]) -> list[bytes]:
    """Return the PNG files in the messages, in the order of their placeholders."""
    return [part for message in messages for part in message.parts if isinstance(part, bytes)]


def _plain_chat(messages: Iterable[Message]) -> list[dict[str, str]]:
    return [
        {"role": m.role, "content": "".join(part if isinstance(part, str) else "<image>" for part in m.parts)}
        for m in messages
    ]


LLAMA_FACTORY = "llama-factory"
FORMATS = {
    "messages": Format(
        {"messages": _CHAT},
        lambda request, answer: {"messages": chat([*request, answer])},
        "data",
        "Open them with datasets.load_dataset({out!r}). For TRL, export with --format prompt-completion.",
    ),
    "prompt-completion": Format(
        {"prompt": _CHAT, "completion": _CHAT},
        lambda request, answer: {"prompt": chat(request), "completion": chat([answer])},
        "data",
        "Open them with datasets.load_dataset({out!r}). "
        "In TRL, set SFTConfig(max_length=None): its default cuts the answer off a long row.",
    ),
    # LLaMA-Factory reads every file of a folder, so each split has its own.
    LLAMA_FACTORY: Format(
        {"messages": _PLAIN_CHAT},
        lambda request, answer: {"messages": _plain_chat([*request, answer])},
        "{split}",
        "In LLaMA-Factory, set dataset_dir to {out!r}, dataset to {dataset}, "
        "and cutoff_len to the model's context length: its default cuts a long row.",
    ),
}


def dataset_name(split: str) -> str:
    """Return the name by which LLaMA-Factory knows a split."""
    return f"rota_{split}"


def dataset_info(splits: Iterable[str]) -> dict[str, Any]:
    """Return the content of LLaMA-Factory's `dataset_info.json`, with an entry for each split."""
    tags = {f"{word}_tag": word for word in ("role", "content", "system", "user", "assistant")}
    return {
        dataset_name(split): {
            "file_name": FORMATS[LLAMA_FACTORY].folder.format(split=split),
            "formatting": "sharegpt",
            "columns": {"messages": "messages", "images": "images"},
            "tags": tags,
        }
        for split in splits
    }
