"""What a parser says of one sentence. Each answer is worked out when it is first asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

from semiparse.core.data import Part, Sentence, Tree
from semiparse.core.errors import SetupError

if TYPE_CHECKING:
    import numpy as np

T = TypeVar("T")

QUESTIONS = frozenset(
    {"tree", "best", "k_best", "log_joint", "log_total", "entropy", "log_count", "marginals"}
)
"""What a parse of any model can answer. Parsers offer some of these, and scorers need some."""


class lazy(Generic[T]):
    """A cached property with no lock; Python 3.11's makes all threads wait for each other."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


class Parse:
    """A distribution over the trees of one sentence. Logarithms are natural.

    A subclass overrides what its parser offers. For a model that is not generative, `log_joint`
    and `log_total` are a score and its normaliser; their difference is still log P(tree | words).
    """

    gold: Tree
    """The right tree. Only oracle scorers are shown it."""

    failure = ""
    """Why the parse failed, if it did and the parser can tell."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence

    @lazy
    def failed(self) -> bool:
        """Whether the model has no tree for the sentence, so that `tree` is a fallback."""
        return False

    @lazy
    def tree(self) -> Tree:
        """The parser's answer. There is always one."""
        return self.best

    @lazy
    def best(self) -> Tree:
        """The most probable tree."""
        self._not_offered("best")

    def k_best(self, k: int) -> list[tuple[Tree, float]]:
        """At most k trees, the most probable first, each with its log P(tree, sentence)."""
        self._not_offered("k_best")

    @lazy
    def log_joint(self) -> float:
        """log P(best tree, sentence)."""
        self._not_offered("log_joint")

    @lazy
    def log_total(self) -> float:
        """log P(sentence): the sum over its trees."""
        self._not_offered("log_total")

    @lazy
    def entropy(self) -> float:
        """The entropy of P(tree | sentence), in nats."""
        self._not_offered("entropy")

    @lazy
    def log_count(self) -> float:
        """The log of the number of trees."""
        self._not_offered("log_count")

    @lazy
    def marginals(self) -> Mapping[Part, float]:
        """The probability of each part. Those left out have none."""
        self._not_offered("marginals")

    def sample(self, k: int, rng: np.random.Generator) -> list[Tree]:
        """k trees, each drawn with its P(tree | sentence)."""
        self._not_offered("sample")

    @lazy
    def derivation(self) -> Tree:
        """How the model built the best tree, as dependencies between its words."""
        self._not_offered("derivation")

    def _not_offered(self, question: str) -> NoReturn:
        raise SetupError(f"this parser does not offer {question!r}")
