"""The contracts of scorers, selectors and oracles."""

from __future__ import annotations

import contextlib
import copy
import itertools
import math
import numbers
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import attrs
import numpy as np

from semiparse.core.annotation import slot
from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import Waiting
from semiparse.core.interfaces import Candidates, Oracle, Question, Scorer
from semiparse.core.parse import QUESTIONS, Parse
from semiparse.testing.parsing import answers, require_same, require_tree
from semiparse.testing.rig import Rig, Trial, close, contract, require

_GUARDED = QUESTIONS | {"sample", "derivation", "gold"}


class _Failed(Parse):
    """What a parser gives when it has no tree."""

    def __init__(self, parse: Parse) -> None:
        super().__init__(parse.sentence)
        self._parse = parse
        self.failed, self.entropy, self.marginals = True, 0.0, {}
        self.tree = self.best = parse.tree
        self.log_joint = self.log_total = self.log_count = -math.inf

    def k_best(self, k: int) -> list[tuple[Tree, float]]:
        return []

    def __getattr__(self, name: str) -> Any:
        """The answers to questions that are a plugin's own."""
        return getattr(self._parse, name)


class _Watched(Parse):
    """A parse that notes what it is asked."""

    def __init__(self, parse: Parse, asked: set[str]) -> None:
        object.__setattr__(self, "watch", (parse, asked))

    def __getattribute__(self, name: str) -> Any:
        parse, asked = object.__getattribute__(self, "watch")
        asked.add(name)
        return getattr(parse, name)


def _cases(trial: Trial, gold: bool) -> list[Parse]:
    parses = trial.model.parse_batch(trial.held_out)
    parses.append(_Failed(parses[0]))
    for parse, right in zip(parses, itertools.cycle(trial.held_out)) if gold else ():
        parse.gold = right
    return parses


def _score(scorer: Scorer, parse: Parse, trial: Trial) -> Any:
    if "others" not in scorer.needs:
        return scorer.score(parse)
    return scorer.compare(parse, trial.model.parse_batch([parse.sentence]))


@contract("scorer")
def gives_numbers(rig: Rig) -> None:
    """Every parse gets a number that is not NaN, one that failed too."""
    for trial in rig.trials:
        for parse in _cases(trial, "gold" in rig.component.needs):
            score = _score(rig.component, parse, trial)
            promise = f"a{' failed' * parse.failed} parse must get a number, not {score!r}"
            require(isinstance(score, numbers.Real) and score == score, promise, parse.sentence)


@contract("scorer")
def asks_only_what_it_needs(rig: Rig) -> None:
    """It puts no question that it has not declared. So only an oracle scorer looks for gold."""
    asked: set[str] = set()
    for trial in rig.trials:
        for parse in _cases(trial, gold=True):
            _score(rig.component, _Watched(parse, asked), trial)
    # Every parser offers a tree, so one is at hand whenever anything is parsed.
    free = {"tree"} if rig.component.needs else set()
    undeclared = ", ".join(sorted(asked & _GUARDED - rig.component.needs - free))
    require(not undeclared, f"it asks for {undeclared}, which must be in its needs")


@contract("scorer")
def scores_repeatably(rig: Rig) -> None:
    """A score depends on no earlier one, in any thread, and leaves the parse as it was."""
    scorer = rig.component
    for trial in rig.trials:
        first, second, unscored = (_cases(trial, "gold" in scorer.needs) for _ in range(3))
        scores = [_score(scorer, parse, trial) for parse in first]
        with ThreadPoolExecutor(3) as threads:
            again = list(
                threads.map(_score, itertools.repeat(scorer), second[::-1], itertools.repeat(trial))
            )
        for parse, fresh, one, other in zip(first, unscored, scores, again[::-1], strict=True):
            require(close(one, other), "a parse must always get the same score", parse.sentence)
            after, before = (answers(p, scorer.needs) for p in (parse, fresh))
            require_same(before, after, "after scoring", parse.sentence)


def _offers(rig: Rig) -> Iterator[tuple[Candidates, int]]:
    """Candidates and how many are wanted: few and many, with ties, and with failed parses."""
    sentences = [tree.bare() for tree in next(iter(rig.treebanks.values()))]
    rng, size = np.random.default_rng(0), len(sentences)
    spread = rng.random((2, size))
    extreme = np.where(rng.random((2, size)) < 0.2, np.inf, 30 * spread)
    for scores, trusts in (spread, False), (spread, True), (0 * spread, False), (extreme, False):
        own, teachers = scores if "others" in rig.component.needs else (scores[0], scores[0])
        for count, n in (size, 1), (size, 7), (5, 9), (1, 1):
            yield (
                Candidates(sentences[:count], own[:count].copy(), teachers[:count].copy(), trusts),
                n,
            )


def _picks(rig: Rig, candidates: Candidates, n: int) -> list[int]:
    return list(rig.component.select(candidates, n, np.random.default_rng(0)))


def _require_positions(picks: Sequence[Any], size: int, method: str) -> None:
    whole = all(isinstance(pick, numbers.Integral) for pick in picks)
    valid = whole and len(set(picks).intersection(range(size))) == len(picks)
    require(valid, f"{method} must give different positions from 0 to {size - 1}, not {picks}")


@contract("selector")
def picks_candidates(rig: Rig) -> None:
    """It picks at most n different candidates, and draws n different sentences."""
    for candidates, n in _offers(rig):
        picks, size = _picks(rig, candidates, n), len(candidates.sentences)
        _require_positions(picks, size, "select")
        require(len(picks) <= n, f"select must give at most {n} positions, not {len(picks)}")
        drawn = list(rig.component.draw(size, min(n, size), np.random.default_rng(0)))
        _require_positions(drawn, size, "draw")
        require(len(drawn) == min(n, size), "draw must give n positions")


@contract("selector")
def selects_repeatably(rig: Rig) -> None:
    """The generator that is given settles the choice, and the candidates are left as they were."""
    for candidates, n in _offers(rig):
        before = copy.deepcopy(candidates)
        picks = _picks(rig, candidates, n)
        pairs = zip(
            *(attrs.astuple(c, recurse=False)[1:] for c in (before, candidates)), strict=True
        )
        same = before.sentences == candidates.sentences and all(np.all(a == b) for a, b in pairs)
        require(same, "select must not change the candidates")
        require(picks == _picks(rig, before, n), "the same generator must give the same choice")


@contract("selector", lambda selector: selector.streams)
def streams_without_loss(rig: Rig) -> None:
    """Narrowing the first candidates before the rest come does not change the choice."""

    def among(candidates: Candidates, positions: Iterable[int]) -> Candidates:
        kept = list(positions)
        scores = candidates.scores[kept], candidates.teacher_scores[kept]
        return Candidates([candidates.sentences[n] for n in kept], *scores, candidates.trusts)

    for candidates, n in _offers(rig):
        size = len(candidates.sentences)
        half = (size + 1) // 2
        left = rig.component.narrow(among(candidates, range(half)), n, np.random.default_rng(0))
        kept = [*left, *range(half, size)]
        streamed = [kept[pick] for pick in _picks(rig, among(candidates, kept), n)]
        require(
            streamed == _picks(rig, candidates, n), "to stream, it must choose the same in steps"
        )


def _sittings(rig: Rig) -> Iterator[tuple[Oracle, list[Tree], list[Question]]]:
    """For each formalism, an oracle that has met a pool, and a question about each sentence."""
    for trees in rig.treebanks.values():
        with tempfile.TemporaryDirectory() as folder:
            oracle = copy.deepcopy(rig.component)
            oracle.begin(trees, folder)
            proposals = (attrs.evolve(tree, parts=_mislabelled(tree)) for tree in trees)
            yield oracle, trees, [Question(tree.bare(), tree) for tree in proposals]


def _mislabelled(tree: Tree) -> list[Any]:
    return [part._replace(label="X") if n % 2 else part for n, part in enumerate(tree.parts)]


def _told(oracle: Oracle, questions: Sequence[Question]) -> Sequence[Sentence | None]:
    with contextlib.suppress(Waiting):
        return oracle.trees(questions)
    return [None] * len(questions)


@contract("oracle")
def answers_each_question(rig: Rig) -> None:
    """Each question gets a well-formed tree of its words or None, unless the run must wait."""
    for oracle, pool, questions in _sittings(rig):
        told = _told(oracle, questions[::-3])
        require(len(told) == len(questions[::-3]), "there must be a tree or None for each question")
        for question, tree in zip(questions[::-3], told, strict=True):
            if tree is not None and getattr(tree, "complete", True):
                require_tree(tree, question.sentence, pool[0].formalism)


@contract("oracle", lambda oracle: "gold" in oracle.offers)
def knows_the_pool(rig: Rig) -> None:
    """It has a whole tree for every sentence, even with no proposal."""
    for oracle, pool, _ in _sittings(rig):
        told = _told(oracle, [Question(tree.bare(), None) for tree in pool])
        for sentence, tree in zip(pool, told, strict=True):
            require_tree(tree, sentence, sentence.formalism)


@contract("oracle", lambda oracle: oracle.answers_parts)
def keeps_its_word(rig: Rig) -> None:
    """Asked about a sentence again, part by part, it tells the parts of the same tree."""
    for oracle, _, questions in _sittings(rig):
        for question, tree in zip(questions, _told(oracle, questions), strict=True):
            if isinstance(tree, Tree):
                about = tuple(dict.fromkeys(map(slot, tree.parts)))
                told = oracle.ask([attrs.evolve(question, about=(place,)) for place in about])
                parts = {part for answer in told if answer for part in answer.tree.plain().parts}
                promise = "to answer parts, it must tell the same tree each time"
                require(parts == set(tree.plain().parts), promise, question.sentence)
