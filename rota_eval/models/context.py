"""Noticing a server that cuts a long request to its context size and says nothing, as Ollama does."""

from dataclasses import dataclass
from typing import Any

from rota_eval.models.failures import ProviderError

# The caption of a panel alone takes more tokens than this.
_LEAST_TOKENS_A_PANEL = 8
_LEAST_CONTEXT = 2048


@dataclass(frozen=True)
class Size:
    """A request's images and bytes of text, and the input tokens that the server counted for it."""

    images: int
    text: int
    tokens: int


class ContextWatch:
    """Compares the token counts of one episode's requests, which must grow with the history.

    The request at which a cut was seen is kept in the run's `notes`, because a resumed episode has no
    earlier request to compare it with.
    """

    def __init__(self, episode_id: str, notes: dict[str, Any]) -> None:
        self._episode_id, self._notes = episode_id, notes
        self._last: Size | None = None
        self._least_a_panel: float | None = None
        self._last_growth = 0

    def check_opening(self, size: Size, is_ollama: bool) -> None:
        """Take the first request of a turn. Raise `ProviderError` if the server cannot have read it all."""
        if self._was_cut_before(size) or (self._last and self._is_cut(self._last, size, is_ollama)):
            self._notes.setdefault("cut_requests", {})[self._episode_id] = [size.images, size.tokens]
            raise _cut_error(size)
        if self._last and (added := size.images - self._last.images) > 0:
            self._last_growth = size.tokens - self._last.tokens
            # No token is shorter than a byte, so the images took at least the rest.
            least = (self._last_growth - (size.text - self._last.text)) / added
            self._least_a_panel = least if self._least_a_panel is None else min(least, self._least_a_panel)
        self._last = size

    def check_follow_up(self, size: Size, is_ollama: bool) -> None:
        """Take a later request of the turn. To fit that, Ollama drops the whole message with the panels."""
        if is_ollama and self._last and size.tokens < self._last.tokens / 2:
            raise _cut_error(size)

    def _was_cut_before(self, size: Size) -> bool:
        cuts = self._notes.get("cut_requests", {})
        if self._episode_id not in cuts or size.images < cuts[self._episode_id][0]:
            return False
        return bool(size.tokens <= cuts.pop(self._episode_id)[1])

    def _is_cut(self, last: Size, size: Size, is_ollama: bool) -> bool:
        added, growth = size.images - last.images, size.tokens - last.tokens
        is_a_context_size = size.tokens >= _LEAST_CONTEXT and size.tokens.bit_count() == 1
        if added <= 0:
            return is_ollama and is_a_context_size and growth == 0 and size.text != last.text
        if not is_ollama:
            # A gateway may send each request to a server that counts differently, so only a standstill tells.
            return growth == 0 and self._last_growth > 0
        if is_a_context_size and growth < 0.9 * self._last_growth:
            return True
        return growth < added * max((self._least_a_panel or 0) / 2, _LEAST_TOKENS_A_PANEL)


def _cut_error(size: Size) -> ProviderError:
    return ProviderError(
        f"the server cut the request to its context size: it counted only {size.tokens:,} tokens for "
        f"{size.images} images. Raise the context (in Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx), or start a "
        "new run with a shorter --history"
    )
