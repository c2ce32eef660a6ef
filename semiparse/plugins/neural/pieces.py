"""From words to subwords, in windows that an encoder can read."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

_MOST_PIECES, _MOST_LETTERS = 12, 200
"""A longer word, such as a URL, is known by its two ends."""
_SPACE = "▁"
_STAND_IN = "_"
"""For a word that has no subwords."""
_QUOTES = {"``": '"', "''": '"'}


class Window(NamedTuple):
    """Some words of a sentence, between the encoder's marks of a start and an end."""

    ids: list[int]
    sizes: list[int]
    """How many of the ids each mark and each word has."""
    wanted: range
    """Which of `sizes` are words that this window answers for."""


def by_word(rows: torch.Tensor, windows: Sequence[Window]) -> torch.Tensor:
    """From a row for each subword, the mean for each mark and each word."""
    sizes = torch.tensor([n for window in windows for n in window.sizes], device=rows.device)
    words = torch.repeat_interleave(sizes)
    return rows.new_zeros(len(sizes), rows.shape[1]).index_add_(0, words, rows) / sizes[:, None]


class Pieces:
    """A tokenizer, and the most subwords that its encoder takes."""

    def __init__(self, tokenizer: Any, room: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a word such as <s> is text
        self._tokenizer = tokenizer
        marked = tokenizer.encode("a")
        inner = [n for n, special in enumerate(marked.special_tokens_mask) if not special] or [0]
        self._before, self._after = marked.ids[: inner[0]], marked.ids[inner[-1] + 1 :]
        self._room = max(room - len(self._before) - len(self._after), 2)
        self._half = max(min(_MOST_PIECES // 2, self._room // 4), 1)
        self.of = functools.lru_cache(1 << 16)(self._of)

    def _of(self, word: str) -> list[int]:
        if len(word) > _MOST_LETTERS:
            word = word[: _MOST_LETTERS // 2] + word[-_MOST_LETTERS // 2 :]
        text = _QUOTES.get(word, word).encode(errors="replace").decode()
        found = self._tokenizer.encode(f" {text}", add_special_tokens=False)
        # A lone space, as before a comma, was seldom in the text that the encoder learned from.
        ids = [id for id, token in zip(found.ids, found.tokens, strict=True) if token != _SPACE]
        if not ids:
            return [0] if word == _STAND_IN else self._of(_STAND_IN)
        return ids if len(ids) <= 2 * self._half else ids[: self._half] + ids[-self._half :]

    def windows(self, words: Sequence[str]) -> Iterator[Window]:
        """Windows that answer for each word once, with a quarter of each as context on a side."""
        pieces, done = list(map(self.of, words)), 0
        edges = np.cumsum([0, *map(len, pieces)])
        while done < len(words):
            start = min(edges[done] - self._room // 4, edges[-1] - self._room)
            first = int(edges.searchsorted(start))
            last = end = int(edges.searchsorted(edges[first] + self._room, "right")) - 1
            if last < len(words):
                end = max(int(edges.searchsorted(edges[last] - self._room // 4)), done + 1)
            marks = [[id] for id in self._before], [[id] for id in self._after]
            groups, shift = [*marks[0], *pieces[first:last], *marks[1]], len(marks[0]) - first
            ids = [id for group in groups for id in group]
            yield Window(ids, list(map(len, groups)), range(done + shift, end + shift))
            done = end
