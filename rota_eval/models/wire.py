"""What passes between a dialogue and a provider beside Inspect's config and output."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Exchange:
    """What one request needs beyond Inspect's config, and what its answer held beyond Inspect's output.

    `is_continued` says that later requests will begin like this one, so that a prompt cache can be read.
    `declines_cache` tells OpenAI to write none.
    `sent` gets the sampling settings as they went out, `changes` a sentence for each one that had to be
    changed, `max_tokens` the cap that was in force, and `response` the provider's answer as it came.
    """

    json_mode: bool = False
    image_detail: bool = True
    is_continued: bool = False
    declines_cache: bool = False
    sent: dict[str, Any] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    max_tokens: int | None = None
    response: dict[str, Any] = field(default_factory=dict)


current_exchange: ContextVar[Exchange | None] = ContextVar("current_exchange", default=None)
