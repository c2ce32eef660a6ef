"""The ``eval`` command."""

from __future__ import annotations

import json
from typing import Any

import click

from semiparse.cli import options
from semiparse.core.evaluation import Comparison, Scores, compare, evaluate
from semiparse.core.files import write_text
from semiparse.core.formats.converting import refuse_overwriting


@click.command("eval")
@click.argument("gold")
@click.argument("parsed")
@click.option("--json", "as_json", is_flag=True, help="Write the figures as JSON.")
@click.option("--params", metavar="FILE", help="Imitate EVALB with this parameter file.")
@click.option(
    "--max-length",
    type=click.IntRange(min=1),
    metavar="N",
    help="Score only sentences of at most N words. Punctuation counts, unless --no-punct.",
)
@click.option(
    "--no-punct", is_flag=True, help="Leave out punctuation, as bracket scores always do."
)
@click.option("--by-label", is_flag=True, help="Add the figures of each label.")
@click.option("--against", metavar="OTHER", help="Test PARSED against another system's parses.")
@click.option(
    "--samples",
    type=click.IntRange(1, 10**7),
    default=10_000,
    metavar="N",
    help="Bootstrap samples for --against.  [default: 10000]",
)
@options.seed
@options.output
@click.option("--format", metavar="FORMAT", help="The inputs' format, if extensions do not say.")
@click.option(
    "--tagset", metavar="NAME|FILE", help="Conventions of bracketed input.  [default: penn]"
)
def eval_command(
    gold: str,
    parsed: str,
    as_json: bool,
    params: str | None,
    no_punct: bool,
    by_label: bool,
    against: str | None,
    samples: int,
    seed: int,
    output: str,
    **keywords: Any,
) -> None:
    """Score the parses in PARSED against the trees in GOLD.

    Brackets get precision, recall and F1; dependencies get UAS and LAS.
    """
    refuse_overwriting(filter(None, [gold, parsed, against, params]), output, keywords["format"])
    keywords["punctuation"] = not no_punct
    result: Scores | Comparison
    if against is None:
        result = scores = evaluate(gold, parsed, params=params, **keywords)
    elif params is None:
        result = compare(gold, parsed, against, samples=samples, seed=seed, **keywords)
        scores = result.a
    else:
        raise click.UsageError(
            "--against cannot be used with --params: "
            "EVALB may leave out different sentences for each system"
        )
    if as_json:
        text = json.dumps(result.to_dict(by_label=by_label), indent=2, ensure_ascii=False)
    else:
        text = f"{result}\n\n{scores.label_table()}" if by_label else str(result)
    with write_text(output) as stream:
        stream.write(f"{text}\n")
