"""Parsing a stream of sentences into a file."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from semiparse.core.data import ConstituencyTree, Tree
from semiparse.core.errors import SetupError, located, log
from semiparse.core.files import StrPath, extension_of, write_text
from semiparse.core.formats import FORMATS, conllu, format_of, text, write
from semiparse.core.formats.base import Output
from semiparse.core.inputs import Sentences
from semiparse.core.model import Model
from semiparse.core.parse import Parse

_MOST_WARNINGS = 20
_NUMBERS = ("log_joint", "log_total", "entropy", "log_count")


class _Result(NamedTuple):
    tree: Tree
    failed: bool
    failure: str
    k_best: list[tuple[Tree, float]]
    numbers: dict[str, float]


def write_parses(
    model: Model,
    sentences: Sentences,
    path: StrPath = "-",
    *,
    format: str | None = None,
    k_best: int | None = None,
    as_json: bool = False,
    derivations: bool = False,
    **arguments: Any,
) -> int:
    """Write one result for each sentence, and return how many got a fallback tree.

    A result is a tree. With ``k_best`` it is a line for each tree, with its log probability and a
    tab before it, and then a blank line; dependency trees are CoNLL-U, with comments for those. As
    JSON it is an object on one line. With ``derivations``, the derivation stands for the tree.
    """
    as_json = as_json or extension_of(path) in (".json", ".jsonl")
    if k_best and "k_best" not in model.parser.offers:
        raise SetupError(f"the parser of {model.name} does not offer k-best lists")
    if derivations and (k_best or as_json or "derivation" not in model.parser.offers):
        raise SetupError("derivations need a parser that offers them, and neither k best nor JSON")
    formalism = "dependency" if derivations else model.grammar.formalism
    ranked_arcs = bool(k_best) and not as_json and formalism == "dependency"
    if ranked_arcs:
        named = format or any(extension_of(path) in known.extensions for known in FORMATS)
        if named and format_of(path, format) not in (conllu.FORMAT, text.FORMAT):
            raise SetupError("the k best dependency trees are written as CoNLL-U or as JSON")
    elif not (as_json or k_best) and (format or str(path) != "-"):
        if not format and format_of(path) is text.FORMAT:  # which would hold the words alone
            format = "brackets" if formalism == "constituency" else "conllu"
        holds = format_of(path, format).formalism
        if holds not in (None, formalism):
            raise SetupError(f"{path} is for {holds} trees, and these are {formalism} trees")
    elif (as_json or k_best) and any(
        extension_of(path) in known.extensions for known in FORMATS if known.formalism
    ):
        raise SetupError(f"{path} would be no treebank; end the name in .txt or .jsonl")
    numbers = [name for name in _NUMBERS if as_json and name in model.parser.offers]
    failures = 0

    def answers(parse: Parse) -> _Result:
        ranked = (parse.k_best(k_best) or [(parse.tree, -math.inf)]) if k_best else []
        values = {name: getattr(parse, name) for name in numbers}
        tree = parse.derivation if derivations else parse.tree
        return _Result(tree, parse.failed, parse.failure, ranked, values)

    def results() -> Iterator[_Result]:
        nonlocal failures
        for result in model.map(answers, sentences, **arguments):
            failures += result.failed
            if result.failed and failures <= _MOST_WARNINGS:
                why = f" ({result.failure})" if result.failure else ""
                cause = f"no parse{why}; wrote a fallback tree"
                log.warning("%s", located(cause, result.tree.place))
            yield result

    if ranked_arcs:
        with write_text(path) as stream:
            for number, result in enumerate(results(), 1):
                if result.tree.words:
                    stream.write(conllu.write_ranked(result.k_best, Output(number)))
    elif as_json or k_best:
        with write_text(path) as stream:
            stream.writelines(map(_as_json if as_json else _as_list, results()))
    else:
        write((result.tree for result in results()), path, format=format)
    if failures:
        log.warning("%d sentence%s got a fallback tree", failures, "s" * (failures > 1))
    return failures


def _shown(tree: Tree) -> Any:
    return str(tree) if isinstance(tree, ConstituencyTree) else [list(part) for part in tree.parts]


def _as_list(result: _Result) -> str:
    return "".join(f"{score:.6f}\t{_shown(tree)}\n" for tree, score in result.k_best) + "\n"


def _as_json(result: _Result) -> str:
    def number(value: float) -> float | None:
        return value if math.isfinite(value) else None

    fields = {"words": result.tree.words, "tree": _shown(result.tree), "failed": result.failed}
    fields |= {name: number(value) for name, value in result.numbers.items()}
    if result.k_best:
        fields["k_best"] = [{"tree": _shown(t), "log_joint": number(s)} for t, s in result.k_best]
    return json.dumps(fields, ensure_ascii=False) + "\n"
