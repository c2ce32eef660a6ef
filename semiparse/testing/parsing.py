"""The contracts of parsers. A grammar is held to them too, through its default parser."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from semiparse.core import registry
from semiparse.core.data import Arc, ConstituencyTree, Part, Sentence, Span, Tree
from semiparse.core.errors import InputError, SetupError
from semiparse.core.interfaces import Parser
from semiparse.core.parse import QUESTIONS, Parse
from semiparse.testing.rig import Broken, Rig, Trial, close, contract, fingerprint, require

_K = 20
_SLACK = 5e-3
"""For sums of probabilities, from which a parser may leave out the least."""
_DRAWS, _NOISE = 400, 0.12
"""The noise is five standard errors of a frequency among so many draws."""

Run = Callable[[Rig], None]


def _offering(*questions: str, exact: bool = False) -> Callable[[Run], Run]:
    """A contract of the parsers that offer these, and of the grammars whose parser does."""

    def offers(parser: Parser | type[Parser]) -> bool:
        return parser.offers >= set(questions) and (parser.exact_marginals or not exact)

    of_parser = contract("parser", offers)
    of_grammar = contract("grammar", lambda g: offers(registry.find("parser", g.default_parser)))
    return lambda run: of_parser(of_grammar(run))


def answers(parse: Parse, offers: frozenset[str], backwards: bool = False) -> dict[str, Any]:
    """A parse's answer to each question that is offered."""
    found = {}
    for question in sorted(offers & QUESTIONS | {"tree", "failed"}, reverse=backwards):
        answer = getattr(parse, question)
        found[question] = [tree for tree, _ in answer(3)] if question == "k_best" else answer
    return found


def require_same(
    one: Mapping[str, Any], other: Mapping[str, Any], when: str, sentence: Sentence
) -> None:
    """Require two sets of `answers` to be the same, but for rounding."""
    for question, own in one.items():
        theirs = other[question]
        if isinstance(own, Mapping):
            same = all(close(own.get(part, 0), theirs.get(part, 0)) for part in {*own, *theirs})
        else:
            same = close(own, theirs) if isinstance(own, float) else own == theirs
        require(same, f"{question} must be the same {when}", sentence)


def require_tree(tree: object, sentence: Sentence, formalism: str | None) -> None:
    """Require a whole, well-formed tree of a sentence's words."""
    if not isinstance(tree, Tree) or tree.formalism != formalism:
        raise Broken(f"a {formalism} tree is wanted, not {tree!r}")
    require(tree.words == sentence.words, "a tree must have the words of its sentence", sentence)
    require(tree.complete, "a tree must be complete", sentence)
    try:
        tree.validate()
    except InputError as error:
        require(False, f"a tree must be well formed, but {error.cause}", sentence)
    if isinstance(tree, ConstituencyTree):
        in_order = tree.in_order(tree.parts)
    else:
        in_order = tuple(sorted(tree.parts, key=lambda arc: arc.dependent))
    require(tree.parts == in_order, "a tree's parts must be in reading order", sentence)


def _parsed(rig: Rig) -> Iterator[tuple[Trial, Parse]]:
    """The parses that did not fail."""
    for trial in rig.trials:
        parses = [parse for parse in trial.parses() if not parse.failed]
        require(parses, "the model must parse some of the sentences; give trees= that suit it")
        yield from ((trial, parse) for parse in parses)


@_offering()
def gives_trees(rig: Rig) -> None:
    """Each sentence gets a well-formed tree that keeps its words, id and given tags."""
    for trial in rig.trials:
        for given_tags in (False, True):
            parses = trial.model.parse_batch(trial.sentences, given_tags=given_tags)
            require(len(parses) == len(trial.sentences), "there must be a parse for each sentence")
            for sentence, parse in zip(trial.sentences, parses, strict=True):
                tree = parse.tree
                require_tree(tree, sentence, trial.model.grammar.formalism)
                require(tree.id == sentence.id, "a tree must keep sentence.context()", sentence)
                tags = zip(parse.sentence.tags, tree.tags, strict=True)
                kept = all(given in (None, own) for given, own in tags)
                require(kept, "a tree must keep the given tags", sentence)


@_offering()
def answers_what_it_offers(rig: Rig) -> None:
    """Every offered question has an answer, even from a parse that failed."""
    for trial in rig.trials:
        for parse in trial.parses():
            try:
                found = answers(parse, trial.model.parser.offers)
            except SetupError as error:
                raise Broken(f"all that is in offers must be answered, but {error}") from None
            for question, answer in found.items():
                require(answer == answer, f"{question} must not be NaN", parse.sentence)


@_offering()
def parses_repeatably(rig: Rig) -> None:
    """No answer depends on the batch, the threads, or the order of the questions."""
    for trial in rig.trials:
        model, sentences, offers = trial.model, trial.sentences, trial.model.parser.offers

        def asked(parse: Parse, offers: frozenset[str] = offers) -> dict[str, Any]:
            return answers(parse, offers)

        together = list(map(asked, trial.parses()))
        alone = [answers(model.parse_batch([s])[0], offers, backwards=True) for s in sentences]
        threaded = reversed(list(model.map(asked, sentences[::-1], jobs=3)))
        for sentence, one, other, third in zip(sentences, together, alone, threaded, strict=True):
            require_same(one, other, "in any batch, and asked in any order", sentence)
            require_same(one, third, "in any thread", sentence)


@_offering()
def leaves_the_grammar(rig: Rig) -> None:
    """Parsing changes nothing that the grammar has learned."""
    for trial in rig.trials:
        model = trial.train(trial.trees[:10])
        before = fingerprint(model.grammar)
        for parse in trial.parses(model):
            answers(parse, model.parser.offers)
        require(fingerprint(model.grammar) == before, "parsing must not change the grammar")


@_offering("k_best")
def ranks_its_trees(rig: Rig) -> None:
    """`k_best` gives at most k trees, in order, and starts with the best."""
    for trial, parse in _parsed(rig):
        sentence, offers = parse.sentence, trial.model.parser.offers
        found = parse.k_best(_K)
        require(0 < len(found) <= _K, "k_best must give from 1 to k trees", sentence)
        for tree, _ in found:
            require_tree(tree, sentence, trial.model.grammar.formalism)
        falling = all(a >= b or close(a, b) for (_, a), (_, b) in itertools.pairwise(found))
        require(falling, "k_best must give the most probable first", sentence)
        if "log_joint" in offers:
            require(close(found[0][1], parse.log_joint), "k_best must start at log_joint", sentence)
        if "best" in offers:
            tied = [tree for tree, log in found if close(log, found[0][1])]
            require(parse.best in tied or len(tied) == _K, "k_best must start at best", sentence)


def _chances(parse: Parse) -> tuple[list[Tree], list[float]]:
    found = parse.k_best(_K)
    return [tree for tree, _ in found], [math.exp(log - parse.log_total) for _, log in found]


def _lists_all(trial: Trial, chances: list[float]) -> bool:
    """Whether no probability is left over. Of a tree's derivations, only the best is listed."""
    return len(chances) < _K and "derivation" not in trial.model.parser.offers


def _by_rule(part: Part, sentence: Sentence) -> bool:
    """Whether this is punctuation, which a parser may attach outside its distribution."""
    return isinstance(part, Arc) and not any(map(str.isalnum, sentence.words[part.dependent - 1]))


@_offering("k_best", "log_total")
def sums_its_trees(rig: Rig) -> None:
    """The k best have at most all the probability, and have all if there are no others."""
    for trial, parse in _parsed(rig):
        sentence, (_, chances) = parse.sentence, _chances(parse)
        mass, every = sum(chances), _lists_all(trial, chances)
        promise = f"log_total must be the sum over the trees, but the k best have {mass:.4f} of it"
        require(mass < 1 + _SLACK and (mass > 1 - _SLACK or not every), promise, sentence)
        if "log_count" in trial.model.parser.offers:
            listed = math.log(len(chances))
            fits = close(parse.log_count, listed) or (parse.log_count > listed and not every)
            require(fits, "log_count must count the trees that k_best can list", sentence)


@_offering("entropy")
def entropy_fits(rig: Rig) -> None:
    """The entropy is between 0 and `log_count`, and is what the k best leave possible."""
    for trial, parse in _parsed(rig):
        offers, least = trial.model.parser.offers, 0.0
        most = parse.log_count if "log_count" in offers else math.inf
        if offers >= {"k_best", "log_total"}:
            chances = [p for p in _chances(parse)[1] if p > 0]
            least = -sum(p * math.log(p) for p in chances)
            most = least if _lists_all(trial, chances) else most
            bound = max if "derivation" in offers else min  # on the chance of what is not listed
            least -= max(1 - sum(chances), 0) * math.log(bound(chances, default=1))
        promise = f"entropy must be from {least:.4f} to {most:.4f} nats, not {parse.entropy:.4f}"
        require(least - _SLACK < parse.entropy < most + _SLACK, promise, parse.sentence)


@_offering("marginals")
def marginals_sum_properly(rig: Rig) -> None:
    """Each word's arcs sum to one, and no two brackets that cross sum to more."""
    for _, parse in _parsed(rig):
        sentence, marginals = parse.sentence, parse.marginals
        in_range = all(0 <= p <= 1 + _SLACK for p in marginals.values())
        require(in_range, "marginals must be from 0 to 1", sentence)
        if isinstance(parse.tree, ConstituencyTree):
            likely = [(s, p) for s, p in marginals.items() if isinstance(s, Span) and p > 0.05]
            for (a, p), (b, q) in itertools.permutations(likely, 2):
                if a.start < b.start < a.end < b.end and p + q > 1 + _SLACK:
                    require(False, f"{a} and {b} cross, so they must not sum to over 1", sentence)
        else:
            sums = np.zeros(len(sentence))
            for (_, word, _), p in marginals.items():
                sums[word - 1] += p
            require((abs(sums - 1) < _SLACK).all(), "each word's arcs must sum to 1", sentence)


@_offering("marginals", "k_best", "log_total", exact=True)
def marginals_match_k_best(rig: Rig) -> None:
    """A part has the probability of the listed trees that hold it, and at most that of the rest."""
    for _, parse in _parsed(rig):
        trees, chances = _chances(parse)
        listed: dict[Part, float] = dict.fromkeys(parse.marginals, 0.0)
        for tree, chance in zip(trees, chances, strict=True):
            for part in tree.parts:
                listed[part] = listed.get(part, 0.0) + chance
        rest = max(1 - sum(chances), 0)
        for part, share in listed.items():
            least, marginal = min(share, 1), parse.marginals.get(part, 0.0)
            fits = least - _SLACK < marginal < least + rest + _SLACK
            if not (fits or _by_rule(part, parse.sentence)):
                bounds = f"from {least:.4f} to {least + rest:.4f}, not {marginal:.4f}"
                require(False, f"by k_best, the marginal of {part} is {bounds}", parse.sentence)


@_offering("sample")
def samples_fairly(rig: Rig) -> None:
    """Samples follow the generator that is given, and the marginals."""
    for trial, parse in itertools.islice(_parsed(rig), 4):
        sentence = parse.sentence
        trees, again = (parse.sample(_DRAWS, np.random.default_rng(0)) for _ in range(2))
        require(len(trees) == _DRAWS and trees == again, "a seed must settle k samples", sentence)
        require_tree(trees[0], sentence, trial.model.grammar.formalism)
        if "marginals" in trial.model.parser.offers and trial.model.parser.exact_marginals:
            seen = Counter(part for tree in trees for part in set(tree.parts))
            parts = (part for part in parse.marginals if not _by_rule(part, sentence))
            fair = all(abs(seen[part] / _DRAWS - parse.marginals[part]) < _NOISE for part in parts)
            require(fair, "samples must hold each part about as often as its marginal", sentence)


def knowing(tree: Tree, parts: Sequence[Part], absent: Sequence[Part] = ()) -> Tree:
    """The partial tree of which just this is known."""
    known = attrs.evolve(tree, parts=parts, absent=absent)
    return attrs.evolve(known, partial=True) if isinstance(known, ConstituencyTree) else known


@_offering("constraints")
def keeps_to_known_parts(rig: Rig) -> None:
    """Given parts are in the tree and certain, and absent ones are not in it."""
    for trial in rig.trials:
        model, tried = trial.train(trial.trees[:4]), []  # so weak that it must be corrected
        for right, free in zip(trial.held_out, model.parse_batch(trial.held_out), strict=True):
            own, true = free.tree.parts, right.plain().parts
            places = {part[:2] for part in true}
            missed = [part for part in true if part not in own]
            wrong = [part._replace(label=None) for part in own if part[:2] not in places]
            tried += [knowing(right, missed[-2:]), knowing(right, [], wrong[-1:])]
        for known, parse in zip(tried, model.parse_batch(tried, given_parts=True), strict=True):
            require_tree(parse.tree, known, model.grammar.formalism)
            for part in known.parts:
                require(part in parse.tree.parts, f"the given {part} must be in the tree", known)
                if "marginals" in model.parser.offers and not parse.failed:
                    certain = parse.marginals.get(part, 0) > 1 - _SLACK
                    require(certain, f"the given {part} must have a marginal of 1", known)
            for part in () if parse.failed else known.absent:
                gone = all(own[:2] != part[:2] for own in parse.tree.parts)
                require(gone, f"the absent {part} must not be in the tree", known)
