"""The built-in components. They register as an outside package's would."""

from __future__ import annotations

from semiparse.core.hookspecs import Components, hookimpl

_HERE = __name__


@hookimpl
def semiparse_grammars() -> Components:
    return {
        "pcfg": f"{_HERE}.pcfg.grammar:Pcfg",
        "collins": f"{_HERE}.lexicalised.collins:Collins",
        "ltag": f"{_HERE}.lexicalised.ltag:Ltag",
        "spans": f"{_HERE}.spans.grammar:Spans",
        "arc": f"{_HERE}.arc.grammar:ArcGrammar",
        "neural": f"{_HERE}.neural.grammar:Neural",
        "dmv": f"{_HERE}.dmv.grammar:Dmv",
        "universal": f"{_HERE}.universal.grammar:Universal",
        "dbm": f"{_HERE}.dmv.boundaries.grammar:Dbm",
        "tsg": f"{_HERE}.dmv.tsg.grammar:Tsg",
        "arc-ridge": f"{_HERE}.dmv.convex.grammar:ArcRidge",
        "reranked": f"{_HERE}.dmv.rerank.grammar:Reranked",
        "ensemble": f"{_HERE}.ensemble.grammar:Ensemble",
        "left": f"{_HERE}.baselines:LeftGrammar",
        "right": f"{_HERE}.baselines:RightGrammar",
        "random": f"{_HERE}.baselines:RandomGrammar",
    }


@hookimpl
def semiparse_parsers() -> Components:
    return {
        "cky": f"{_HERE}.pcfg.parser:Cky",
        "head-driven": f"{_HERE}.lexicalised.parser:HeadDriven",
        "brackets": f"{_HERE}.spans.parser:Brackets",
        "split-head": f"{_HERE}.dmv.parser:SplitHead",
        "fragments": f"{_HERE}.dmv.tsg.grammar:Fragments",
        "reranker": f"{_HERE}.dmv.rerank.grammar:Reranker",
        "graph": f"{_HERE}.arc.parser:Graph",
        "cued": f"{_HERE}.universal.parser:Cued",
        "crf": f"{_HERE}.neural.parser:Crf",
        "combine": f"{_HERE}.ensemble.parser:Combine",
        "left": f"{_HERE}.baselines:Left",
        "right": f"{_HERE}.baselines:Right",
        "random": f"{_HERE}.baselines:Random",
    }


@hookimpl
def semiparse_learners() -> Components:
    return {
        "counts": f"{_HERE}.learners.counts:Counts",
        "em": f"{_HERE}.learners.em:Em",
        "viterbi-em": f"{_HERE}.learners.em:ViterbiEm",
        "softmax-em": f"{_HERE}.learners.em:SoftmaxEm",
        "vb": f"{_HERE}.learners.vb:Vb",
        "pr": f"{_HERE}.regularisation.learners:Pr",
        "pr-vb": f"{_HERE}.regularisation.learners:PrVb",
        "guided": f"{_HERE}.dmv.guided:Guided",
        "contrastive": f"{_HERE}.dmv.contrastive.learner:Contrastive",
        "logistic-normal": f"{_HERE}.dmv.logistic.learner:LogisticNormal",
        "shared-logistic-normal": f"{_HERE}.dmv.logistic.learner:SharedLogisticNormal",
        "lateen": f"{_HERE}.learners.lateen:Lateen",
        "recombine": f"{_HERE}.dmv.boundaries.recombine:Recombine",
        "reducibility": f"{_HERE}.dmv.boundaries.reducibility:Reducibility",
        "tsg": f"{_HERE}.dmv.tsg.learner:TsgSampling",
        "convex": f"{_HERE}.dmv.convex.learners:Convex",
        "convex-dmv": f"{_HERE}.dmv.convex.learners:ConvexDmv",
        "rerank": f"{_HERE}.dmv.rerank.learner:Rerank",
        "likelihood": f"{_HERE}.arc.learner:Likelihood",
        "adam": f"{_HERE}.neural.learner:Adam",
        "classify": f"{_HERE}.spans.learner:Classify",
        "members": f"{_HERE}.ensemble.learner:Members",
        "nothing": f"{_HERE}.baselines:Nothing",
    }


@hookimpl
def semiparse_constraints() -> Components:
    return {
        "rules": f"{_HERE}.regularisation.constraints:Rules",
        "sparsity": f"{_HERE}.regularisation.constraints:Sparsity",
        "entropy": f"{_HERE}.regularisation.constraints:Entropy",
    }


@hookimpl
def semiparse_scorers() -> Components:
    return {
        "length": f"{_HERE}.scorers:Length",
        "tree-entropy": f"{_HERE}.scorers:TreeEntropy",
        "least-confidence": f"{_HERE}.scorers:LeastConfidence",
        "error": f"{_HERE}.scorers:Error",
        "entropy": f"{_HERE}.scorers:Entropy",
        "expected-errors": f"{_HERE}.scorers:ExpectedErrors",
        "disagreement": f"{_HERE}.scorers:Disagreement",
        "cprob": f"{_HERE}.cotraining.scorers:Cprob",
        "joint": f"{_HERE}.cotraining.scorers:Joint",
        "expected-accuracy": f"{_HERE}.cotraining.scorers:ExpectedAccuracy",
        "f-score": f"{_HERE}.cotraining.scorers:FScore",
    }


@hookimpl
def semiparse_selectors() -> Components:
    return {
        "top": f"{_HERE}.selectors:Top",
        "random": f"{_HERE}.selectors:Random",
        "weighted": f"{_HERE}.selectors:Weighted",
        "sequential": f"{_HERE}.selectors:Sequential",
        "varied": f"{_HERE}.varied:Varied",
        "short": f"{_HERE}.cotraining.selectors:Short",
        "best": f"{_HERE}.cotraining.selectors:Best",
        "above": f"{_HERE}.cotraining.selectors:Above",
        "diff": f"{_HERE}.cotraining.selectors:Diff",
        "intersection": f"{_HERE}.cotraining.selectors:Intersection",
    }


@hookimpl
def semiparse_oracles() -> Components:
    return {
        "gold": f"{_HERE}.oracles:Gold",
        "file": f"{_HERE}.oracles:File",
        "human": "semiparse.workbench.oracle:Human",
    }


@hookimpl
def semiparse_tokenizers() -> Components:
    return {"default": f"{_HERE}.tokenizer:UnicodeTokenizer"}


@hookimpl
def semiparse_loops() -> Components:
    return {
        "sample-selection": f"{_HERE}.recipes:SampleSelection",
        "self-training": f"{_HERE}.cotraining.recipes:SelfTraining",
        "co-training": f"{_HERE}.cotraining.recipes:CoTraining",
        "distillation": f"{_HERE}.neural.recipe:Distillation",
        "corrected-co-training": f"{_HERE}.corrected:CorrectedCoTraining",
    }
