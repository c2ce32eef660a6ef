"""A draft's lines of CoNLL-U."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import attrs

from semiparse.core.data import Sentence
from semiparse.core.errors import located, log
from semiparse.core.formats import conllu
from semiparse.core.formats.base import UNKNOWN, Output, known
from semiparse.core.formats.conllu import DEPREL, DEPS, FEATS, FORM, HEAD, ID, LEMMA, MISC, XPOS
from semiparse.workbench.draft import Draft, Empty, Token, Word, text_comment
from semiparse.workbench.editing.renumbering import edges, with_heads

_NAME = re.compile(r"#\s*sent_id\s*=\s*(.*?)\s*$").match
opens_paragraph = re.compile(r"#\s*new(doc|par)\b").match


def with_columns(draft: Draft, sentence: Sentence) -> Draft:
    """The draft of a sentence, with the rest of the lines that it was read from."""
    words: list[Word] = []
    tokens: list[Token] = []
    comments, empties = [], []
    record = conllu.record_of(sentence)
    written = conllu.FORMAT.write(sentence, Output())
    for line in filter(None, written.split("\n")):
        row = line.split("\t")
        if line.startswith("#"):
            if record and line in record.text:
                comments.append(line)
        elif "-" in row[ID]:
            first, last = map(int, row[ID].split("-"))
            if (tokens[-1].end if tokens else 0) < first < last <= len(sentence):
                tokens.append(Token(first - 1, last, row[FORM], row[MISC], "\t".join(row[2:MISC])))
            else:
                cause = f"the multiword token {row[ID]} does not fit the words, and is left out"
                log.warning("%s", located(cause, sentence.place))
        elif "." in row[ID]:
            empties.append(Empty(len(words), "\t".join(row[FORM:]), row[ID]))
        else:
            word = draft.words[len(words)]._replace(
                lemma=row[LEMMA], xpos=row[XPOS], feats=row[FEATS], deps=row[DEPS], misc=row[MISC]
            )
            if row[HEAD] == UNKNOWN:
                word = word._replace(relation=known(row[DEPREL]))
            elif edges(row[DEPS]):
                word = word._replace(basis=f"{row[HEAD]}:{row[DEPREL]}")
            words.append(word)
    draft = attrs.evolve(draft, words=words, comments=comments, tokens=tokens, empties=empties)
    stated = (found[1].split() for found in map(text_comment, comments) if found)
    differs = any(text != draft.text.split() for text in stated)
    return attrs.evolve(draft, spelled=draft.text) if differs else draft


def has_graph(draft: Draft) -> bool:
    """Whether it has enhanced dependencies."""
    return bool(draft.empties) or any(edges(word.deps) for word in draft.words)


def text_of(draft: Draft, name: str, remarks: Iterable[str] = (), *, enhanced: bool = False) -> str:
    """The sentence's block. If ``enhanced``, every word is given a place in that graph."""
    arcs = {mark.b: (str(mark.a), mark.label or UNKNOWN) for mark in draft.marks}
    ids, seen = {}, Counter[int]()
    for empty in draft.empties:
        seen[empty.after] += 1
        ids[empty.name] = f"{empty.after}.{seen[empty.after]}"

    def renamed(deps: str) -> list[tuple[str, str]]:
        return edges(with_heads(deps, lambda head: head if head.isdecimal() else ids.get(head)))

    rows: list[tuple[float, list[str]]] = []
    graph: dict[str, list[tuple[str, str]]] = {}
    for token in draft.tokens:
        row = [f"{token.start + 1}-{token.end}", token.form, token.columns, token.misc]
        rows.append((token.start + 0.9, row))
    for n, word in enumerate(draft.words, 1):
        graph[str(n)] = renamed(word.deps)
        basis = word.basis.partition(":")[::2]
        if word.basis != UNKNOWN and basis != arcs.get(n):  # the arc was corrected
            kept = [edge for edge in graph[str(n)] if edge[0] != basis[0]]
            graph[str(n)] = kept + [arcs[n]] * (n in arcs and UNKNOWN not in arcs[n])
        row = [str(n), word.form, word.lemma, word.tag or UNKNOWN, word.xpos, word.feats]
        arc = arcs.get(n, (UNKNOWN, word.relation or UNKNOWN))
        rows.append((n, [*row, *arc, UNKNOWN if edges(word.deps) else word.deps, word.misc]))
    for empty in draft.empties:
        row = [ids[empty.name], *empty.text.split("\t")]
        graph[row[ID]] = renamed(row[DEPS])
        rows.append((empty.after + 0.5, row))
    if enhanced:
        _connect(graph, {str(n): arc for n, arc in arcs.items()})
    for _, row in rows:
        if graph.get(row[ID]):
            ordered = sorted(set(graph[row[ID]]), key=lambda e: (_number(e[0]), e[1]))
            row[DEPS] = "|".join(map(":".join, ordered))
    lines = ["\t".join(row) for _, row in sorted(rows, key=lambda pair: pair[0])]
    comments = _comments(draft, name)
    comments += [remark for remark in remarks if remark not in comments]
    return unicodedata.normalize("NFC", "\n".join(comments + lines) + "\n\n")


def _number(name: str) -> list[int]:
    return list(map(int, name.split(".")))


def _connect(graph: dict[str, list[tuple[str, str]]], arcs: dict[str, tuple[str, str]]) -> None:
    """Give basic arcs to the words that cannot be reached from the root, from the top down."""
    reached = {"0"}
    while apart := graph.keys() - reached:
        if found := {node for node in apart if any(head in reached for head, _ in graph[node])}:
            reached |= found
            continue
        ready = [node for node in apart if node in arcs and arcs[node][0] in reached]
        node = min(ready or apart, key=lambda node: (bool(graph[node]), _number(node)))
        graph[node].append(arcs.get(node, ("0", "root")))


def _comments(draft: Draft, name: str) -> list[str]:
    """The comments, with the id and the text changed only if they no longer hold."""
    comments = list(draft.comments)
    for pattern, key, value in [(_NAME, "sent_id", name), (text_comment, "text", draft.text)]:
        at = next((i for i, line in enumerate(comments) if pattern(line)), None)
        if at is None:
            comments.append(f"# {key} = {value}")
        elif key == "text" and value == draft.spelled:
            continue
        elif (old := pattern(comments[at])) and old[1].split() != value.split():
            comments[at] = f"# {key} = {value}"
    return comments
