"""Failures of a provider: how to recognise one, how long to wait after it, and what to tell the user."""

import random
import re
from collections.abc import Mapping
from typing import Any

from inspect_ai.model import ModelOutput

from rota_eval.runs.spending import REFUSED

_LONGEST_WAIT = 60
_FAILED = re.compile("error|abort|cancel|fail|timeout|insufficient|^other$", re.IGNORECASE)
_TOO_MANY_IMAGES = re.compile(
    r"(?:at most|up to|more than|only (?:supports?|accepts?)|max(?:imum)? of) (\d+|one|a single) image"
    r"|(?:too many images|image count|number of images).*?(?:limit|max(?:imum)?|up to|at most)\D{0,20}(\d+)"
    r"|too many images|multiple images|limit.mm.per.prompt",
    re.IGNORECASE,
)
_UNKNOWN_ARGUMENT = re.compile(r"unexpected keyword argument '(\w+)'")


class ProviderError(Exception):
    """A request brought no usable answer, which says nothing about the model's skill.

    `retry` is whether another attempt may help. `wait` is how many seconds the provider asked us to wait.
    """

    def __init__(self, message: str, retry: Any = False, wait: float | None = None) -> None:
        super().__init__(message)
        self.retry, self.wait = retry, wait


def describe_error(error: BaseException) -> str:
    """Return the error's kind and message, with those of its cause."""
    if isinstance(error, ProviderError):
        return str(error)
    cause = f" ({error.__cause__})" if error.__cause__ and str(error.__cause__) else ""
    return f"{type(error).__name__}: {error}{cause}"


def describe_refusal(output: ModelOutput) -> str:
    """Return why the provider declined to answer, with its own category and explanation if it gave them."""
    details = output.choices[0].stop_details
    category, explanation = (details.category, details.explanation) if details else (None, None)
    words = REFUSED + (f", as {category}" if category else "" if explanation else ", by its content filter")
    words += f": {explanation.rstrip('.')}" if explanation else ""
    if category == "reasoning_extraction":
        words += ". If your prompt asks for reasoning, start a new run with one that asks for an explanation"
    return "".join(filter(str.isprintable, " ".join(words.split())))[:600]


def with_advice(message: str) -> str:
    """Put what the user can do in front of a provider's message, if it is one that we know."""
    if match := _TOO_MANY_IMAGES.search(message):
        written = match[1] or match[2]
        limit = None if written is None else int(written) if written.isdecimal() else 1
        if limit == 0:
            return f"the server takes no images; serve a vision model, with images allowed. {message}"
        takes = "fewer images" if limit is None else f"at most {limit} image{'s' * (limit > 1)}"
        history = limit - 1 if limit and limit > 1 else "none"
        return (
            f"the server takes {takes} a request, and each earlier turn adds one. Raise its limit (in vLLM, "
            f"--limit-mm-per-prompt), or start a new run with --history {history}. {message}"
        )
    if match := _UNKNOWN_ARGUMENT.search(message):
        return f"--model-arg {match[1]} is not an argument of this provider. {message}"
    return message


def wait_in_body(error: BaseException) -> float | None:
    """Return the seconds that Gemini asks for in the body of an error, where others send Retry-After."""
    body = getattr(error, "details", None) or getattr(error, "body", None)
    match = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", str(body))
    return float(match[1]) if match else None


def seconds_before_retry(error: BaseException, attempt: int) -> float:
    """Return the wait after a failed attempt: what the provider asked for, or a time that doubles."""
    asked = getattr(error, "wait", None)
    backoff = 2 ** min(attempt, 10) * random.uniform(0.5, 1)
    return float(min(backoff if asked is None else asked, _LONGEST_WAIT))


def failure_in_chat(response: Mapping[str, Any]) -> str | None:
    """Return what went wrong, if a chat completion that came with HTTP 200 is a failure in disguise."""
    choice = (response.get("choices") or [{}])[0]
    if error := choice.get("error") or response.get("error"):
        return f"the provider sent an error in place of an answer: {error}"
    if _FAILED.search(reason := str(choice.get("finish_reason"))):
        return f'the provider broke off its answer, with finish_reason "{reason}"'
    return None if choice.get("message") else "the server's answer held no message"


def failure_in_output(output: ModelOutput, response: Mapping[str, Any]) -> str | None:
    """Return what went wrong, if an answer of any provider is not the model's own.

    `response` is the answer as it came. Inspect's `output` drops the reason for which it ended.
    """
    if output.choices and output.stop_reason in ("model_length", "content_filter"):
        return None  # another attempt would end the same way
    if "choices" in response and (failure := failure_in_chat(response)):
        return failure
    if not output.choices or _is_empty_for_gemini(output, response):
        return "the server's answer held no message"
    if output.stop_reason == "unknown" and response and "choices" not in response:
        ending = (response.get("candidates") or [response])[0]
        names = ("finishReason", "finish_reason", "stop_reason", "status")
        reason = next((ending[name] for name in names if ending.get(name)), None)
        if reason != "completed":
            return f'the provider broke off its answer, with the reason "{reason}"'
    thought = any(part.type == "reasoning" for part in output.message.content_list)
    said = output.completion.strip() or output.message.tool_calls or thought
    if not (said or (output.usage and output.usage.output_tokens) or output.stop_reason == "max_tokens"):
        return "the server sent an empty message, and counted no tokens for it"
    return None


def _is_empty_for_gemini(output: ModelOutput, response: Mapping[str, Any]) -> bool:
    """Inspect makes up a message for an answer that has no candidates."""
    return output.completion == "(no content)" and not response.keys() & {"choices", "output", "content"}
