"""A trained grammar with its parser: what users parse with, save and load."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import attrs

from semiparse.core import modelfile, registry
from semiparse.core.data import ConstituencyTree, Sentence, Tree
from semiparse.core.errors import InputError, Place, SetupError
from semiparse.core.files import StrPath, extension_of
from semiparse.core.formats import FORMATS
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.interfaces import Grammar, Parser
from semiparse.core.parallel import batches, connected, spread
from semiparse.core.parse import QUESTIONS, Parse, lazy
from semiparse.core.pipeline import check_parser, untagged

T = TypeVar("T")


@attrs.frozen(eq=False)
class Model:
    """A grammar, and the parser that uses it."""

    grammar: Grammar
    parser: Parser

    def __attrs_post_init__(self) -> None:
        check_parser(self.grammar, self.parser)
        object.__setattr__(self, "parser", self.parser.suited_to(self.grammar))

    @property
    def name(self) -> str:
        """That of its grammar."""
        return registry.name_of("grammar", self.grammar)

    @property
    def metric(self) -> str:
        """The measure of its accuracy: F1, LAS or, if its arcs have no real labels, UAS."""
        if self.grammar.formalism == "constituency":
            return "F1"
        return "LAS" if self.grammar.labels_arcs else "UAS"

    def parse(
        self,
        sentences: Sentences,
        *,
        given_tags: bool = False,
        given_parts: bool = False,
        jobs: int | None = None,
    ) -> Iterator[Parse]:
        """A parse of each sentence, in order, from its words alone unless more is given.

        ``sentences`` is a path, or an iterable of sentences, trees, lists of words, or strings of
        words and spaces. The brackets of a partial constituency tree always count as given.
        """

        def with_tree(parse: Parse) -> Parse:
            parse.tree  # noqa: B018
            return parse

        def brief(parse: Parse) -> tuple[Sentence, Tree, bool, str]:
            return parse.sentence, parse.tree, parse.failed, parse.failure

        given: dict[str, Any] = {"given_tags": given_tags, "given_parts": given_parts, "jobs": jobs}
        if connected.get():
            return (_Fetched(self, *answers) for answers in self.map(brief, sentences, **given))
        return self.map(with_tree, sentences, **given)

    def map(
        self,
        function: Callable[[Parse], T],
        sentences: Sentences,
        *,
        given_tags: bool = False,
        given_parts: bool = False,
        jobs: int | None = None,
    ) -> Iterator[T]:
        """Like `parse`, but yields what a function makes of each parse, where that was parsed.

        That is in another thread or, on a cluster, in another process.
        """
        if given_parts and "constraints" not in self.parser.offers:
            raise SetupError(f"the parser of {self.name} cannot keep to known parts")

        def work(batch: list[Sentence]) -> list[T]:
            parses = self.parse_batch(batch, given_tags=given_tags, given_parts=given_parts)
            parses.reverse()  # so that each chart is freed as soon as it has been used
            return [function(parses.pop()) for _ in batch]

        listed = sentences_of(sentences, purpose="words")
        results = spread(work, batches(listed, self.parser.batch), jobs)
        return (result for batch in results for result in batch)

    def parse_batch(
        self, batch: Sequence[Sentence], *, given_tags: bool = False, given_parts: bool = False
    ) -> list[Parse]:
        """Parse a few sentences in this thread. The parser sees only what is given."""
        needs_tags = "tags" in self.parser.needs
        shown = []
        for sentence in batch:
            if needs_tags and None in sentence.tags:
                raise untagged(sentence, self.name)
            visible = sentence.bare(tags=given_tags or needs_tags or self.parser.takes_tags)
            partial = isinstance(sentence, ConstituencyTree) and sentence.partial
            if (given_parts or partial) and sentence.formalism == self.grammar.formalism:
                visible = attrs.evolve(sentence, tags=visible.tags)
            elif given_parts and isinstance(sentence, Tree) and sentence.parts:
                raise InputError(
                    f"{self.name} cannot use {sentence.formalism} parts", sentence.place
                )
            shown.append(visible)
        return list(self.parser.parse(self.grammar, shown))

    def save(self, path: StrPath) -> None:
        """Write a model file, or the grammar's own text format if the name has its extension."""
        check_model_name(path)
        if extension_of(path) == self.grammar.extension:
            self.grammar.write(path)
        else:
            modelfile.write(path, self.grammar, self.parser)


class _Fetched(Parse):
    """A parse whose chart stayed on a cluster. For more than its tree, it is parsed again here."""

    def __init__(self, model: Model, sentence: Sentence, tree: Tree, failed: bool, why: str):
        self._model = model
        vars(self).update(sentence=sentence, tree=tree, failed=failed, failure=why)

    @lazy
    def _again(self) -> Parse:
        return self._model.parser.parse(self._model.grammar, [self.sentence])[0]

    def __getattribute__(self, name: str) -> Any:
        if name != "tree" and name in QUESTIONS | {"sample", "derivation"}:
            return getattr(self._again, name)
        return super().__getattribute__(name)

    def __getattr__(self, name: str) -> Any:
        """What only its own kind of parse has, such as ``mended``."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._again, name)


def check_model_name(path: StrPath) -> None:
    """Refuse to put a model where a treebank or a text is, or is expected."""
    if any(extension_of(path) in format.extensions for format in FORMATS):
        raise InputError(
            "this names a treebank or a text; end a model's name in .spm", Place(str(path))
        )


def load(
    path: StrPath,
    settings: Mapping[str, Any] | None = None,
    *,
    parser: str | Parser | None = None,
    seed: int | None = None,
) -> Model:
    """The model in a model file or a grammar file, or by name one that needs no training.

    ``parser`` takes the place of its own, and ``settings`` are the parser's options.
    """
    own: Parser | str
    if isinstance(path, str) and is_name(path):
        grammar = registry.create("grammar", path)
        if registry.find("learner", grammar.default_learner).needs_examples:
            raise SetupError(f"{path} must be trained first; give the file that train wrote")
        own = grammar.default_parser
    else:
        grammar, own = _open(path)
    if parser and parser != registry.name_of("parser", own):
        own = parser
    (chosen,) = registry.resolve([("parser", own)], settings)
    return Model(grammar, chosen if seed is None else chosen.seeded(seed))


def is_name(model: str) -> bool:
    """Whether this is a grammar's name, and no model file has that name too."""
    return registry.has("grammar", model) and not modelfile.looks_like_one(model)


def _open(path: StrPath) -> tuple[Grammar, Parser | str]:
    extension = extension_of(path)
    if extension != modelfile.EXTENSION and not modelfile.looks_like_one(path):
        for _, cls in registry.working("grammar"):
            if cls.extension == extension:
                grammar = cls().read(path)
                return grammar, grammar.default_parser
    return modelfile.read(path)


ModelLike = Model | Grammar | StrPath


def components_of(model: ModelLike) -> tuple[Grammar, Parser | str]:
    """The grammar and the parser of a model, a grammar, a grammar's name, or a model file."""
    if isinstance(model, Model):
        return model.grammar, model.parser
    if isinstance(model, str) and (
        registry.has("grammar", model)
        or not (Path(model).suffix or modelfile.looks_like_one(model))
    ):
        model = registry.create("grammar", model)
    if isinstance(model, Grammar):
        return model, model.default_parser
    return _open(model)
