"""The ``crf`` Parser."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Literal

import attrs

from semiparse.core.data import Sentence
from semiparse.core.interfaces import Grammar, Parser
from semiparse.core.options import option
from semiparse.core.parse import QUESTIONS, Parse
from semiparse.core.registry import Extra
from semiparse.plugins.neural.grammar import EXTRA, Neural


@attrs.frozen
class Crf(Parser):
    """The tree of minimum risk under the scores of a neural grammar."""

    extra: ClassVar[Extra] = EXTRA
    grammars: ClassVar[tuple[type[Grammar], ...]] = (Neural,)
    offers: ClassVar[frozenset[str]] = QUESTIONS | {"constraints"}
    batch: ClassVar[int] = 128

    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where to parse and to train.")
    int8: bool = option(True, "Run a frozen encoder in eight bits, on a CPU where that is faster.")
    encoder_folder: str | None = option(None, "Where the encoder's folder is, if it has moved.")
    risk: float = option(0.5, "The marginal that a bracket needs.", least=0, most=1)
    projective: bool = option(False, "Allow no crossing arcs, in parsing and in training.")
    confidence: bool = option(False, "Write each arc's probability to MISC, as Confidence.")
    floor: float = option(1e-5, "Marginals leave out less probable parts.", least=0, most=0.001)
    max_length: int = option(2000, "Longer sentences get a fallback tree.", least=1, most=5000)

    def parse(self, grammar: Neural, sentences: Sequence[Sentence]) -> list[Parse]:
        from semiparse.plugins.neural.parses import parses

        return parses(grammar.trained, sentences, self)
