"""Scoring by the rules of EVALB (Sekine and Collins), quirks included."""

from __future__ import annotations

import itertools
from collections import defaultdict

from semiparse.core.data import ConstituencyTree
from semiparse.core.errors import InputError, located, log
from semiparse.core.evaluation.evalb_input import all_brackets, side_by_side
from semiparse.core.evaluation.evalb_report import EvalbScores, Side, Status
from semiparse.core.evaluation.matching import Match, Scored, failed, match
from semiparse.core.evaluation.pairing import Trees, place_of, spelling, too_long
from semiparse.core.evaluation.parameters import Parameters, category

_QUOTES = frozenset("'\"/")


def evaluate(
    gold: Trees, parsed: Trees, params: Parameters, max_length: int | None, format: str | None
) -> EvalbScores:
    """Score as EVALB does: sentences whose words differ or that have no parse are left out."""
    if params.debug > 1:
        log.warning(f"DEBUG {params.debug} is taken as DEBUG 1")
    scores = EvalbScores.start(params)
    names: dict[str, str | None] = {}
    errors = 0
    unequal_wrappers = None
    for number, (tree, parse) in enumerate(side_by_side(gold, parsed, format), 1):
        one, other = _Sentence(tree, params), _Sentence(parse, params)
        length = sum(tag not in params.delete_label_for_length for tag in one.tags)
        if max_length is not None and length > max_length:
            continue
        if any(other.kept) and sum(one.kept) != sum(other.kept):
            _restore_quotes(one, other, params)
        sides = one.side(), other.side()
        if not sides[1].words:
            scores.leave_out(number, length, Status.SKIPPED, sides)
        elif fault := _fault(*sides, params):
            message = f"sentence {number}: {fault}"
            if (errors := errors + 1) > params.max_error + 1:  # EVALB allows one more than it says
                message += f"; giving up, as MAX_ERROR is {params.max_error}"
                raise InputError(message, parse.place)
            log.warning(located(message, parse.place))
            scores.leave_out(number, length, Status.ERROR, sides)
        else:
            tags = list(map(params.same_label, sides[0].tags, sides[1].tags))
            found = _match(*sides, params, names)
            scores.keep(number, length, found, tags, failed(parse), sides)
            if (tree.root == "") != (parse.root == ""):
                unequal_wrappers = unequal_wrappers or (number, parse.place)
    if not scores.everything.total():
        raise too_long(max_length, place_of(gold))
    if unequal_wrappers:
        message = (
            f"sentence {unequal_wrappers[0]} is the first with an unlabelled outer bracket on one "
            "side only, which EVALB counts as a mistake; without --params it is not scored"
        )
        log.warning(located(message, unequal_wrappers[1]))
    return scores


class _Sentence:
    """A tree as it is written, and which of its leaves are kept."""

    def __init__(self, tree: ConstituencyTree, params: Parameters) -> None:
        self.tree = tree
        self.tags = list(map(spelling, tree.tags))
        self.kept = [tag not in params.delete_label for tag in self.tags]

    def side(self) -> Side:
        tree, position = self.tree, [0, *itertools.accumulate(self.kept)]
        return Side(
            list(map(spelling, itertools.compress(tree.words, self.kept))),
            list(itertools.compress(self.tags, self.kept)),
            [(position[i], position[j], label or "") for i, j, label in all_brackets(tree)],
            [],
        )


def _restore_quotes(gold: _Sentence, test: _Sentence, params: Parameters) -> None:
    """Put back a quotation mark that one side deleted and the other tagged as a word."""

    def quotes(sentence: _Sentence) -> list[int]:
        leaves = enumerate(zip(sentence.tree.words, sentence.tags, strict=True))
        return [i for i, (word, tag) in leaves if word in _QUOTES and tag in params.quote_label]

    def index(sentence: _Sentence, leaf: int) -> int:
        restored = sentence.kept[leaf] and sentence.tags[leaf] in params.delete_label
        return sum(sentence.kept[:leaf]) + restored

    gold_quotes = quotes(gold)
    for j in quotes(test):
        where = index(test, j)
        for i in gold_quotes:
            deleted = {gold.tags[i] in params.delete_label, test.tags[j] in params.delete_label}
            if len(deleted) == 2 and index(gold, i) == where:
                gold.kept[i] = test.kept[j] = True


def _fault(gold: Side, test: Side, params: Parameters) -> str | None:
    if len(gold.words) != len(test.words):
        return f"Length unmatch ({len(gold.words)}|{len(test.words)})"
    for word, other in zip(gold.words, test.words, strict=True):
        if not params.same_word(word, other):
            return f"Words unmatch ({word}|{other})"
    return None


def _match(gold: Side, test: Side, params: Parameters, names: dict[str, str | None]) -> Match:
    """Match the brackets, and note in each side what they were compared as."""
    for side in gold, test:
        for start, end, label in side.brackets:
            if label not in names:
                deleted = any(params.same_label(category(label), d) for d in params.delete_label)
                names[label] = None if deleted else category(label)
            name = names[label]
            side.scored.append(None if name is None or start == end else (start, end, name))
    expected = list(filter(None, gold.scored))
    # EQ_LABEL is not transitive, so equal labels have no one name. Each gold bracket in turn
    # gives its label to the first free test bracket that it may match.
    free: defaultdict[tuple[int, int], list[tuple[int, Scored]]] = defaultdict(list)
    for index, bracket in enumerate(test.scored):
        if bracket:
            free[bracket[:2]].append((index, bracket))
    for bracket in expected:
        for index, other in (candidates := free[bracket[:2]]):
            if not params.labeled or params.same_label(bracket[2], other[2]):
                test.scored[index] = bracket
                candidates.remove((index, other))
                break
    return match(expected, list(filter(None, test.scored)))
