"""A generated treebank for the demo. No person labelled it, and it is the source of no figure.

Like real text, it has a few constructions that are very common and many that are rare.
"""

from __future__ import annotations

import random
from collections.abc import Iterator

from semiparse.core.data import ConstituencyTree
from semiparse.core.formats.brackets import from_brackets

# The n-th choice is drawn with weight 1 / n ** steepness. What follows a colon is not shown.
_PHRASES = {
    "S:top": "NP VP .|PP:time , NP VP .|ADVP , NP VP .|S , CC S .|SBAR:why , NP VP .|VP:bare ."
    "|NP ADVP VP .|NP VP , SBAR:why .|S:to , NP VP .|INTJ , NP VP .|CC NP VP .|S:ing VP .",
    "S": "NP VP|NP ADVP VP",
    "S:to": "VP:to",
    "S:ing": "VP:ing",
    "NP": "DT NN|PRP|NNS|DT JJ NN|NNP|NP:base PP:of|DT NN NN|CD NNS|NP:base CC NP:base"
    "|NP:base SBAR:who|NP:own NN|QP NNS|PRP$ NN|DT ADJP NN|NP:base VP:done|NP:base , NP:base ,",
    "NP:base": "DT NN|NNS|NNP|DT JJ NN",
    "NP:own": "NNP POS|DT NN POS",
    "VP": "VBD NP|VBD:alone|VBD NP PP|VBD:be ADJP|MD VP:bare|VBD:say SBAR:that|VBD:try S:to"
    "|VBD:be VP:done|VBD:give NP NP|VBD PRT NP|VP:short CC VP:short|VBD:alone ADVP"
    "|VBD:be VP:ing|VBD:alone SBAR:why|VBD:be ADJP:more",
    "VP:short": "VBD NP:base|VBD:alone",
    "VP:bare": "VB NP|VB NP PP|VB PRT NP",
    "VP:to": "TO VP:bare",
    "VP:ing": "VBG NP",
    "VP:done": "VBN PP|VBN ADVP",
    "PP": "IN NP",
    "PP:of": "IN:of NP",
    "PP:time": "IN:time NP:base",
    "PP:than": "IN:than NP:base",
    "SBAR:that": "IN:that S|S",
    "SBAR:why": "IN:why S",
    "SBAR:who": "WHNP S:gap",
    "S:gap": "VP:short",
    "WHNP": "WDT|WP",
    "ADJP": "JJ|RB:very JJ|JJ CC JJ",
    "ADJP:more": "JJR PP:than",
    "ADVP": "RB|RB:very RB",
    "QP": "RB:about CD|CD TO CD",
    "PRT": "RP",
    "INTJ": "UH",
}
_WORDS = {
    "DT": "the a this every that some another",
    "NN": "boat keeper harbour light rope storm net sail watch anchor tide map signal crew mast"
    " fish island cargo engine bell deck chart current lantern ferry reef",
    "NNS": "sailors gulls boats nets waves ropes lights maps signals rocks pilots sails charts",
    "NNP": "Monday Orkney Neptune Biscay Polaris Fastnet",
    "PRP": "it they we you",
    "PRP$": "their our its",
    "CD": "two three ten forty twelve",
    "JJ": "old small calm heavy light grey distant rough steady narrow",
    "JJR": "older calmer heavier lighter",
    "VBD": "saw found moved watched pulled mended signalled followed anchored painted lifted",
    "VBD:alone": "waited sank drifted moved returned anchored sailed",
    "VBD:be": "was seemed stayed",
    "VBD:say": "said knew saw feared found",
    "VBD:try": "tried hoped began wanted",
    "VBD:give": "gave sent showed",
    "VB": "find watch pull light mend signal sail anchor chart",
    "VBG": "mending watching pulling following",
    "VBN": "found moved painted anchored mended lifted",
    "MD": "will could must",
    "IN": "in near with on behind under by",
    "IN:of": "of from",
    "IN:time": "after before during",
    "IN:than": "than",
    "IN:that": "that",
    "IN:why": "because while after before although",
    "RB": "slowly then often again soon",
    "RB:very": "very rather too",
    "RB:about": "about nearly",
    "RP": "up out in",
    "CC": "and but or",
    "WDT": "that which",
    "WP": "who",
    "UH": "well alas",
    "TO": "to",
    "POS": "'s",
    ".": ". !",
    ",": ",",
}
_STEEPNESS = 1.7
_MOST_WORDS = 30


def generate(count: int, seed: int = 0) -> Iterator[ConstituencyTree]:
    """So many different trees, always the same for a seed."""
    rng = random.Random(seed)

    def pick(choices: list[str], steepness: float) -> str:
        return rng.choices(choices, [n**-steepness for n in range(1, len(choices) + 1)])[0]

    def expand(symbol: str) -> str:
        if symbol in _WORDS:
            inside = pick(_WORDS[symbol].split(), 1)
        else:
            inside = " ".join(map(expand, pick(_PHRASES[symbol].split("|"), _STEEPNESS).split()))
        return f"({symbol.partition(':')[0]} {inside})"

    seen: set[tuple[str, ...]] = set()
    while len(seen) < count:
        tree = from_brackets(f"(TOP {expand('S:top')})")
        if len(tree) <= _MOST_WORDS and tree.words not in seen:
            seen.add(tree.words)
            yield tree
