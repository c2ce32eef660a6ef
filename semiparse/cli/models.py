"""The commands that make and use models."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from semiparse.cli import options
from semiparse.cli.console import progress, say
from semiparse.core.errors import SemiparseError
from semiparse.core.files import check_writable, extension_of
from semiparse.core.formats import is_model, read
from semiparse.core.formats.base import Purpose
from semiparse.core.formats.converting import refuse_overwriting


@click.command()
@click.argument("model")
@click.argument("files", metavar="FILE...", nargs=-1)
@click.option("-o", "--output", required=True, metavar="OUT", help="The model file to write.")
@click.option("--learner", metavar="NAME", help="How to learn.  [default: the model's own]")
@click.option("--dev", metavar="FILE", help="Trees to report accuracy on, and to choose a step by.")
@options.reading
@options.seed
@options.jobs
def train(
    model: str,
    files: tuple[str, ...],
    output: str,
    dev: str | None,
    reading: dict[str, Any],
    settings: dict[str, str],
    **arguments: Any,
) -> None:
    """Train a model. MODEL is a name, such as pcfg, or a model or grammar file to go on from."""
    from semiparse.core import training
    from semiparse.core.model import check_model_name
    from semiparse.core.modelfile import EXTENSION, looks_like_one

    check_model_name(output)
    check_writable(output)
    # A model file may grow in place, but a grammar file may be someone's own writing.
    written = [model] if is_model(model) and not looks_like_one(model) else []
    refuse_overwriting(filter(None, [*files, dev, *written]), output, reading["format"])
    held_out = list(read(dev, **reading)) if dev else None
    with progress(read(files, **reading), "Reading") as examples:
        trained = training.train(
            model, examples if files else None, dev=held_out, settings=settings, **arguments
        )
    try:
        trained.save(output)
    except SemiparseError:
        # Only now is it known whether the grammar's own notation can hold what was learned.
        spare = Path(output + EXTENSION)
        if extension_of(output) == trained.grammar.extension and not spare.exists():
            trained.save(spare)
            say(f"Wrote {spare} instead.")
        raise
    say(f"Wrote {output}.")
    if held_out:
        scores = training.assess(trained, held_out, arguments["jobs"])
        say(f"{scores.metric} on {dev}: {scores.score:.2f}")


@click.command()
@click.argument("model_file")
@click.argument("input")
@options.output
@options.output_format
@click.option("--given-tags", is_flag=True, help="Keep to the input's tags.")
@click.option("--given-parts", is_flag=True, help="Keep to the input's brackets or arcs.")
@click.option(
    "--k-best",
    type=click.IntRange(1, 100_000),
    metavar="K",
    help="Write the K most probable trees of each sentence.",
)
@click.option("--json", "as_json", is_flag=True, help="Write JSON lines, with probabilities.")
@click.option("--derivations", is_flag=True, help="Write derivation trees, as CoNLL-U.")
@options.reading
@options.seed
@options.jobs
def parse(
    model_file: str,
    input: str,
    output: str,
    to: str | None,
    reading: dict[str, Any],
    settings: dict[str, str],
    seed: int,
    **arguments: Any,
) -> None:
    """Parse sentences with a model or a grammar file. Of a treebank, only the words are read."""
    from semiparse.core.model import load
    from semiparse.core.output import write_parses

    refuse_overwriting([model_file, input], output, reading["format"])
    model = load(model_file, settings)
    purpose: Purpose = "trees" if arguments["given_parts"] else "words"
    with progress(read(input, purpose=purpose, **reading), "Parsing", output) as sentences:
        write_parses(model, sentences, output, format=to, **arguments)
