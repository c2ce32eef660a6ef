"""What the parser and EM need of a PCFG, however it was made."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from semiparse.core.chart.rules import Floats
from semiparse.core.chart.search import Emissions, Search

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays


class Form(ABC):
    """The parameters of a PCFG, and the rules that they come to."""

    prune: ClassVar[float]
    """The pruning threshold that suits it."""
    min_risk: ClassVar[bool]
    """Whether minimum-risk decoding suits it better than the most probable tree."""
    search: Search

    @abstractmethod
    def emissions(self, words: Sequence[str]) -> Emissions:
        """The weights of the lexical symbols at each word."""

    @abstractmethod
    def guess_tags(self, words: Sequence[str]) -> list[str | None]:
        """A tag for each word, without parsing."""

    @abstractmethod
    def counted(self, rule_counts: Floats, words: Sequence[str], word_counts: Floats) -> Any:
        """Counts of its own parameters, which add with ``+``, from those of rules and emissions."""

    @abstractmethod
    def maximised(self, counts: Any) -> Form:
        """The parameters that best explain such counts, and any that it was estimated from."""

    @abstractmethod
    def dump(self) -> tuple[dict[str, Any], Arrays]:
        """The parameters, as JSON and arrays."""
