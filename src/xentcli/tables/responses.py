"""Saved responses of OpenAI's API and of servers like it, such as vLLM. Each choice is a row, with lists of tokens."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.errors import Fix, XentError
from xentcli.tables import stream as streams
from xentcli.tables.csv.chunks import Chunk, chunks
from xentcli.tables.json_document import MAX_DOCUMENT_BYTES, check_depth
from xentcli.tables.stream import Stream
from xentcli.tables.table import SOME_LIST, Block, Pending, StreamedTable
from xentcli.text.names import counted

_CHOICES = re.compile(
    rb'"choices"\s*:\s*\[\s*\{|"object"\s*:\s*"(?:chat\.completion|text_completion|response)[."]|^\s*data: ?\{'
    rb'|"prompt_logprobs"\s*:\s*\[\s*null,\s*\{|"logprobs"\s*:\s*(?:\{\s*"content"\s*:\s*)?\[\s*\{\s*"(?:token|bytes|logprob)"'
)


def are_responses(stream: Stream) -> bool:
    start = stream.peek(1 << 16)
    return bool(_CHOICES.search(start)) and not re.match(
        rb'[^\n]*"(?:token_logprobs|log_probs)"[^\n]*"choices"', start[:10_000]
    )


@dataclass(eq=False)
class _Choice:
    name: str
    tokens: list[str]
    logprobs: list[float | None]
    sizes: list[float]  # in bytes; NaN where the response does not say
    is_part: bool = False  # of a streamed response, whose parts share their name


class ResponsesTable(StreamedTable):
    def __init__(self, stream: Stream, line_word: str, *, skip_missing: bool) -> None:
        super().__init__(stream)
        self.line_word, self.skip_missing, self.skipped = line_word, skip_missing, set[int]()
        self.columns = ["id", "tokens", "logprobs"]
        self.holds_responses = True

    def _read(self, stream: Stream) -> Iterator[Pending]:
        return (
            partial(self._parse, chunk) for chunk in chunks(stream, streams.BLOCK_BYTES, longest=MAX_DOCUMENT_BYTES)
        )

    def _parse(self, chunk: Chunk) -> Block:
        choices, lines = list[_Choice](), list[int]()
        for line, text in enumerate(chunk.text(self.name).split("\n"), chunk.first_line):
            if (text := text.strip().removeprefix("data:").strip()) in ("", "[DONE]"):
                continue
            check_depth(text.encode(), self.place(line))
            try:
                own = self._choices(json.loads(text), line)
            except XentError:
                raise
            except json.JSONDecodeError as error:
                raise XentError(f"{self.place(line)} is not a whole JSON object: {error.msg}.") from None
            except (ValueError, LookupError, TypeError, AttributeError, OverflowError, StopIteration):
                raise XentError(f"{self.place(line)} is not in the shape of a chat or completion response.") from None
            choices += own
            lines += [line] * len(own)
        return _ChoicesBlock(choices, np.array(lines, np.int64), len(chunk.data))

    def _missing(self, line: int, problem: str) -> list[_Choice]:
        if not self.skip_missing:
            advice = "The API gives them only when asked, and not for a tool call."
            raise XentError(f"{self.place(line)} {problem}.", advice, [Fix("leave it out", {"skip_missing": True})])
        self.skipped.add(line)
        self.notes[:] = [f"Left out: {counted(len(self.skipped), 'response')} with no log-probabilities."]
        return []

    def _choices(self, saved: dict[str, Any], line: int) -> list[_Choice]:
        response = saved.get("response") or saved  # a batch's line holds the response as its body
        response = response.get("body") or response
        if saved.get("error") or response.get("error"):
            return self._missing(line, "holds an error, and no response")
        name = str(saved.get("custom_id") or response.get("id") or saved.get("id") or self.line_name(line))
        if "choices" not in response and "output" not in response:  # a choice's own fields, saved without the rest
            listed = response.get("logprobs")
            response = {
                "choices": [response | {"logprobs": {"content": listed} if isinstance(listed, list) else listed}]
            }
        elif "choices" not in response:
            parts = [part for item in response["output"] for part in item.get("content") or () if "logprobs" in part]
            response = {"choices": [{"logprobs": {"content": [each for part in parts for each in part["logprobs"]]}}]}
        found = []
        for number, choice in enumerate(response["choices"]):
            is_part = "delta" in choice or choice.get("finish_reason", "") is None
            index = choice.get("index", number)
            own = _choice(f"{name} #{index}" if index or len(response["choices"]) > 1 else name, choice, response)
            if own is None and not is_part:
                self._missing(line, "has a choice with no logprobs")
            if own:
                own.is_part = is_part or (bool(own.tokens) and response.get("object") == "chat.completion.chunk")
                found.append(own)
        return found


def _choice(name: str, choice: dict[str, Any], response: dict[str, Any]) -> _Choice | None:
    given = choice.get("logprobs") or {}
    entries = given.get("content") or given.get("refusal")
    if "token_logprobs" in given:
        tokens = given.get("tokens") or [""] * len(given["token_logprobs"])
        entries = [{"token": token, "logprob": log} for token, log in zip(tokens, given["token_logprobs"], strict=True)]
    elif not entries and (prompt := choice.get("prompt_logprobs") or response.get("prompt_logprobs")):
        ids = choice.get("prompt_token_ids") or response.get("prompt_token_ids") or [None] * len(prompt)
        entries = [_prompt_token(*each) for each in zip(prompt, ids, strict=True)]
    if entries is None:
        return None
    sizes = [math.nan if each.get("bytes") is None else len(each["bytes"]) for each in entries]
    logprobs = [None if each["logprob"] is None else float(each["logprob"]) for each in entries]
    return _Choice(name, [str(each["token"]).encode(errors="replace").decode() for each in entries], logprobs, sizes)


def _prompt_token(candidates: dict[str, Any] | None, token_id: int | None) -> dict[str, Any]:
    """vLLM lists the prompt's own token first, and then the likeliest. Its rank shows it, if it is not among those."""
    if not candidates:
        return {"token": "", "logprob": None}
    beyond = (key for key, each in candidates.items() if (each.get("rank") or 0) > len(candidates))
    own = candidates[next(chain(beyond, candidates)) if token_id is None else str(token_id)]
    return {"token": own.get("decoded_token") or "", "logprob": own["logprob"]}


class _ChoicesBlock(Block):
    def __init__(self, choices: list[_Choice], lines: Array, size: int) -> None:
        self.choices, self.lines, self.size = choices, lines, size

    def take(self, rows: slice) -> Block:
        return _ChoicesBlock(self.choices[rows], self.lines[rows], self.size)

    def row(self, row: int) -> list[str]:
        return [self.choices[row].name, "tokens", SOME_LIST]

    def texts(self, column: int) -> TextColumn:
        return TextColumn.of([self.row(row)[column] for row in range(self.rows)])

    def lists(self, column: int) -> tuple[Array, Array]:
        lists = [choice.logprobs for choice in self.choices]
        return np.array(list(chain.from_iterable(lists)), float), np.array(list(map(len, lists)), np.intp)

    def word_lists(self, column: int) -> tuple[Sequence[str], Array]:
        return [token for choice in self.choices for token in choice.tokens], np.array(
            [len(each.tokens) for each in self.choices], np.intp
        )

    def token_sizes(self) -> Array:
        return np.array([size for choice in self.choices for size in choice.sizes], float)

    def sequence_parts(self) -> Array:
        return np.array([choice.is_part for choice in self.choices], bool)
