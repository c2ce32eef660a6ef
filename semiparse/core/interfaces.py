"""The six interfaces, and the two smaller kinds of plugin: tokenizers and loop recipes.

A component is an attrs class whose fields are its options. It says what it ``offers`` and
``needs``, so that a pipeline that cannot work is refused before any training.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import attrs

from semiparse.core.data import Formalism, Part, Sentence, Tree
from semiparse.core.files import StrPath
from semiparse.core.parse import Parse

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from semiparse.core.drawing.markup import Markup

    Arrays = Mapping[str, NDArray[Any]]
    Scores = NDArray[np.float64]


class Grammar(ABC):
    """Holds learned parameters and never changes. Made from its options alone, it is untrained."""

    formalism: ClassVar[Formalism]
    default_parser: ClassVar[str]
    offers: ClassVar[frozenset[str]] = frozenset()
    """What learners may ask of it; see `semiparse.core.estimation`."""
    extension: ClassVar[str | None] = None
    """That of its own text format, if `read` and `write` have one."""
    default_inducer: ClassVar[str | None] = None
    """The name of the learner to use with no trees, if it has a choice of its own."""
    labels_arcs: ClassVar[bool] = True
    """Whether its arcs have real labels. If not, its accuracy is UAS and not LAS."""

    @property
    @abstractmethod
    def default_learner(self) -> str:
        """The name of the learner to use if none is asked for. A class attribute will do."""

    @abstractmethod
    def dump(self) -> tuple[dict[str, Any], Arrays]:
        """What it has learned, as JSON and arrays."""

    @abstractmethod
    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        """A grammar with these options and the parameters that `dump` gave.

        The file may be damaged, so raise a ValueError now for what would fail in parsing.
        """

    def for_formalism(self, formalism: Formalism) -> Self:
        """The grammar for one kind of tree, if it can learn either and has yet to be told which.

        Until then its `formalism` is None. `Trainer` tells it that of the examples.
        """
        return self

    def read(self, path: StrPath) -> Self:
        """A grammar with these options and the parameters in a file of its text format."""
        raise NotImplementedError

    def write(self, path: StrPath) -> None:
        """Write the parameters in its text format."""
        raise NotImplementedError

    def picture(self, sample: Sequence[Sentence]) -> Iterable[Markup]:
        """What it has learned, as HTML for a report, given some of its training sentences."""
        return ()


class Parser(ABC):
    """Finds the trees that a grammar gives to sentences."""

    grammars: ClassVar[tuple[type[Grammar], ...]] = (Grammar,)
    """The classes of grammar that it can use."""
    offers: ClassVar[frozenset[str]] = frozenset({"tree"})
    """The questions that its parses answer, and ``constraints`` if it honours known parts."""
    needs: ClassVar[frozenset[str]] = frozenset()
    """``tags``, if sentences must come with theirs."""
    takes_tags: ClassVar[bool] = False
    """Whether it is shown whatever tags the sentences have, though it needs none."""
    formalism: ClassVar[Formalism | None] = None
    """The kind of tree that it makes, if `grammars` does not settle that."""
    batch: ClassVar[int] = 8
    """How many sentences it likes at once."""
    exact_marginals: ClassVar[bool] = True
    """Whether its marginals are those of the distribution that `Parse.k_best` ranks."""

    @abstractmethod
    def parse(self, grammar: Any, sentences: Sequence[Sentence]) -> Sequence[Parse]:
        """One parse for each sentence, keeping to its known tags and parts.

        Several threads call this at once, and no result may depend on the rest of its batch.
        """

    def suited_to(self, grammar: Any) -> Self:
        """The parser for one grammar, if what it declares depends on that. `Model` asks."""
        return self

    def seeded(self, seed: int) -> Self:
        """The parser for a user's seed, if its trees are left to chance."""
        return self


class Step(NamedTuple):
    """One iteration of a learner."""

    objective: str
    """What the learner is raising, such as ``log likelihood``."""
    value: float
    stage: str = ""
    """The restart or the part of a curriculum. Values of different stages do not compare."""
    dev_score: float | None = None


@attrs.frozen
class Training:
    """What a learner may use beside its examples."""

    parser: Parser
    seed: int = 0
    jobs: int | None = None
    dev_score: Callable[[Grammar], float] | None = None
    """A grammar's accuracy on the development trees, if the user gave any."""
    on_step: Callable[[Step], None] = lambda step: None
    """To be called after each iteration, for the report."""


class Learner(ABC):
    """Makes a grammar from examples."""

    needs: ClassVar[frozenset[str]] = frozenset()
    """What the grammar must offer."""
    incremental: ClassVar[bool] = False
    """Whether a trained grammar needs only the examples that it has not seen."""
    takes_partial: ClassVar[bool] = False
    """Whether it can learn from a tree with only some parts known. If not, loops complete them."""
    takes_text: ClassVar[bool] = False
    """Whether loops should give it the pool's words too, as sentences with no tree."""
    needs_examples: ClassVar[bool] = True
    """Whether it has nothing to do without any."""
    grammar: ClassVar[str | None] = None
    """The grammar that `induce` gives it if none is named, where that is not the usual one."""

    @abstractmethod
    def learn(self, grammar: Any, examples: Iterable[Sentence], training: Training) -> Grammar:
        """A new grammar with the options of this one, which is untrained or an earlier result."""

    def suited_to(self, grammar: Any) -> Self:
        """The learner for one grammar, if what it declares depends on that. `Trainer` asks."""
        return self


class Scorer(ABC):
    """Gives each parse a number. Selectors take a higher number to mean more."""

    needs: ClassVar[frozenset[str]] = frozenset({"tree"})
    """The questions that it asks of a parse. With none, nothing is parsed. With ``gold``, it is
    an oracle scorer, and each parse has the right tree as its ``gold`` attribute. With
    ``others``, it needs a second parser, and `compare` is called."""
    trusts: ClassVar[bool] = False
    """Whether a higher score means a more reliable parse, and not a more doubtful one."""

    @abstractmethod
    def score(self, parse: Parse) -> float:
        """The score of one parse. Several threads call this at once."""

    def compare(self, parse: Parse, others: Sequence[Parse]) -> float:
        """The score of one parse, beside the other parsers' of the same sentence."""
        return self.score(parse)


@attrs.frozen
class Candidates:
    """The sentences that a selector chooses from."""

    sentences: Sequence[Sentence]
    scores: Scores
    """The scores of the parser that will learn from the choice."""
    teacher_scores: Scores
    """The other parser's scores; with one parser, its own again."""
    trusts: bool = False
    """That of the scorer."""

    @property
    def trust(self) -> tuple[Scores, Scores]:
        """How reliable the student's and the teacher's parses are: a doubt is taken from 1."""
        own, teachers = self.scores, self.teacher_scores
        return (own, teachers) if self.trusts else (1 - own, 1 - teachers)


class Selector(ABC):
    """Chooses what to label."""

    needs: ClassVar[frozenset[str]] = frozenset({"scores"})
    """Without ``scores``, candidates are not parsed, and their scores are random. With
    ``others``, it needs a teacher that is not the student."""
    streams: ClassVar[bool] = False
    """Whether choosing among what `narrow` left and new candidates is as among them all."""

    def draw(self, size: int, n: int, rng: np.random.Generator) -> Iterable[int]:
        """Which n of the pool's sentences become candidates."""
        return sorted(rng.choice(size, n, replace=False).tolist())

    @abstractmethod
    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        """The positions of at most n candidates, the most wanted first."""

    def narrow(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        """If it `streams`, the candidates that could still be chosen when more have come."""
        return self.select(candidates, n, rng)


@attrs.frozen
class Question:
    """A sentence for the oracle, with a parser's proposal."""

    sentence: Sentence
    proposal: Tree | None
    about: tuple[Part, ...] | None = None
    """What is asked, or None for the whole tree. A span with no label asks for all its brackets,
    and an arc with head -1 for its word's head and label. Either, if about one word, asks
    for its tag too. Other parts are confirmed or denied."""
    round: int = attrs.field(default=0, eq=False)
    """The loop's round, if a loop asks."""


@attrs.frozen
class Answer:
    """The right parts, and what they cost."""

    tree: Tree
    parts: int
    """The brackets or arcs that the oracle was asked about."""
    missing: int
    """Right parts that the proposal lacked."""
    spurious: int
    """Parts of the proposal that were wrong."""
    completed: Tree | None = None
    """If `tree` is partial, perhaps a parser's whole tree that keeps to it."""


class Oracle(ABC):
    """Knows the right trees."""

    offers: ClassVar[frozenset[str]] = frozenset()
    """``gold``, if it knows every tree of the pool beforehand, as oracle scorers need."""
    answers_parts: ClassVar[bool] = True
    """Whether it can be asked about a sentence again and again, a few parts at a time."""

    def begin(self, pool: Sequence[Sentence], folder: StrPath | None) -> None:  # noqa: B027
        """Meet the pool as it was read, and the run's folder. No other component sees its trees."""

    @abstractmethod
    def trees(self, questions: Sequence[Question]) -> Sequence[Tree | None]:
        """The right tree for each question, or None to pass over that sentence."""

    def edition(self) -> str:
        """A digest of the trees that it took from the pool. With others, a run is another run."""
        return ""

    def digest(self, keys: Sequence[str]) -> str:
        """Text that changes if its answers for these sentences do. A run then learns afresh."""
        return ""

    def ask(self, questions: Sequence[Question]) -> list[Answer | None]:
        """The right parts for each question, with their cost."""
        from semiparse.core.annotation import answer

        trees = zip(questions, self.trees(questions), strict=True)
        return [None if tree is None else answer(question, tree) for question, tree in trees]


class Tokenizer(ABC):
    """Splits raw text into sentences and words."""

    @abstractmethod
    def split(self, paragraph: str) -> Iterator[list[tuple[int, int]]]:
        """Each sentence of a paragraph, as the start and end offsets of its words."""


class Recipe:
    """Names the components that make the one loop into a known method, and steers it.

    A subclass may make an option of any attribute that is no class variable.
    """

    models: ClassVar[int] = 1
    """How many parsers take part."""
    takes_more: ClassVar[bool] = False
    """Whether more may."""
    scorer: ClassVar[str]
    selector: ClassVar[str]
    oracle: ClassVar[str | None]
    """With none, a parser learns from its teacher's trees."""
    examiner: ClassVar[str | None] = None
    """If it has no oracle, the one that an oracle scorer asks."""
    partial_scorer: ClassVar[str | None] = None
    """The scorer for partial annotation, if that is another."""
    scored_selector: ClassVar[str | None] = None
    """The selector for a scorer that the user names, if the usual one heeds no scores."""
    asks_parts: ClassVar[bool] = False
    """Whether it has `doubts`."""
    batch: ClassVar[int] = 100
    candidates: ClassVar[int] = 1000
    rounds: ClassVar[int] = 10

    fixed: str | None = None
    """The models that only teach, by name or number, with commas between."""
    advisers: str | None = None
    """More names or model files. They learn only the seed set, and have no curve."""
    weight: float = 1.0
    """That of a teacher's tree."""
    relabel: int = 0
    """Every so many rounds, machine trees are made afresh and the models are trained anew."""
    hold_out: float = 0.0
    """With teachers' trees and no dev trees, the share of the seed that decides what is kept."""
    margin: float = 0.0
    """By how many standard errors a round must beat round 0 on those trees."""
    share: bool = False
    """Whether every parser learns every answer of the oracle."""
    at_once: int = 1
    """How many of a sentence's `doubts` are asked before it is parsed again."""
    completed_weight: float = 1.0
    """That of a completed tree, for a learner that cannot use the partial one."""
    completion_weight: float = 0.0
    """That of a completed tree, for a learner that has the partial one too."""
    probe: int = 0
    """On how many sentences accuracy is estimated, if there are no dev trees."""
    point_cost: float = float("inf")
    """Annotation stops paying when a point of accuracy would cost more parts than this."""
    patience: int = 5
    """The fewest rounds that tell what a point costs."""
    stop: bool = False
    """Whether the run then ends."""

    @property
    def needs(self) -> frozenset[str]:
        """The questions that `teach` asks of a parse."""
        return frozenset({"tree"})

    def suited_to(self, grammars: Sequence[Grammar], seed_trees: int) -> Self:
        """The recipe for these starting grammars and so many seed trees, if that is another."""
        return self

    @property
    def doubts_need(self) -> frozenset[str]:
        """The questions that `doubts` asks of a parse."""
        return frozenset({"marginals"})

    def teacher_of(self, student: int, students: int) -> int:
        """The number of a student's teacher."""
        return (student + 1) % students

    def reviews(self, student: int) -> bool:
        """Whether an oracle, if there is one, is asked about what is chosen for a student."""
        return True

    def teach(
        self, parses: Sequence[Parse], student: int, teacher: int, partial: bool
    ) -> Tree | None:
        """The tree to propose, if any, from every model's parse. It may be ``partial``."""
        return None if parses[teacher].failed else parses[teacher].tree

    def doubts(self, parse: Parse, others: Sequence[Parse], asked: Sequence[Part]) -> list[Part]:
        """What is still worth asking, the most wanted first, of a parse under the answers so far.

        ``others`` are the other models' first parses. With no doubt at first, all is asked.
        """
        return []
