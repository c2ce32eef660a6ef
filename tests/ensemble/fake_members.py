"""Small models for ensembles: ones that are told what to say, and ones that note their lessons."""

from collections import Counter

import attrs

import semiparse as sp
from semiparse.core.options import learned
from semiparse.plugins.ensemble.grammar import Ensemble, Member
from semiparse.plugins.ensemble.parser import Combine


class Mixture(sp.Parse):
    """A parse from trees and their probabilities, the likeliest first."""

    def __init__(self, sentence, trees):
        super().__init__(sentence)
        self.failed, self.failure = not trees, "" if trees else "it was told nothing"
        self.tree = trees[0][0] if trees else sp.DependencyTree(sentence.words)
        self.marginals = Counter()
        for tree, probability in trees:
            self.marginals.update(dict.fromkeys(tree.parts, probability))


@attrs.frozen
class Told(sp.Parser):
    offers = frozenset({"tree", "marginals"})
    _trees: list = ()

    def parse(self, grammar, sentences):
        return [Mixture(sentence, self._trees) for sentence in sentences]


@attrs.frozen(eq=False)
class Notes(sp.Grammar):
    """Remembers the size of each lesson."""

    formalism, default_parser, default_learner = "constituency", "told", "anew"
    lessons: list | None = learned()

    def dump(self):
        return {"lessons": self.lessons}, {}

    def restore(self, data, arrays):
        return attrs.evolve(self, **data)


class Adding(Notes):
    default_learner = "adding"


class Anew(sp.Learner):
    def learn(self, grammar, examples, training):
        return attrs.evolve(grammar, lessons=[*(grammar.lessons or ()), len(examples)])


class Add(Anew):
    incremental = True


class Mute(Notes):
    default_parser = "mute"


class MuteParser(Told):
    offers = frozenset({"tree"})


class Chain(Notes):
    formalism, default_parser = "dependency", "chain"


class ChainParser(Told):
    """Mostly hangs each word on the next, with its tag as the label."""

    needs = frozenset({"tags"})

    def parse(self, grammar, sentences):
        def tree(s, step):
            arcs = [sp.Arc((n + step) % (len(s) + 1), n, t) for n, t in enumerate(s.tags, 1)]
            return sp.DependencyTree(s.words, s.tags, arcs)

        return [Mixture(s, [(tree(s, 1), 0.7), (tree(s, -1), 0.3)]) for s in sentences]


COMPONENTS = {
    "grammar": {"notes": Notes, "adding": Adding, "mute": Mute, "chain": Chain},
    "parser": {"told": Told, "mute": MuteParser, "chain": ChainParser},
    "learner": {"anew": Anew, "adding": Add},
}


def combined(*opinions, given=None, **options):
    """The ensemble's parse, where each member holds a list of trees and their probabilities."""
    example = next(trees[0][0] for trees in opinions if trees)
    grammar = Chain() if example.formalism == "dependency" else Notes()
    team = tuple(Member(sp.Model(grammar, Told(trees)), Anew(), True) for trees in opinions)
    ensemble = Ensemble(members=",".join("m" * len(team)), trained=team)
    return next(sp.Model(ensemble, Combine(**options)).parse(given or [example.words]))
