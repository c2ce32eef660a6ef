"""The commands that learn from other languages' trees."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from semiparse.cli import options
from semiparse.cli.console import say
from semiparse.core.files import check_writable, extension_of
from semiparse.core.formats import FORMATS, read, write
from semiparse.core.formats.converting import refuse_overwriting
from semiparse.transfer import MODEL

_model = click.option(
    "--model", default=MODEL, metavar="NAME", help=f"The parser to train.  [default: {MODEL}]"
)


@click.group()
def transfer() -> None:
    """Learn a parser from the trees of other languages."""


def _sources(paths: tuple[str, ...]) -> list[Any]:
    """--format is the target's. A source on standard input is CoNLL-U."""
    return [read(path, format="conllu") if path == "-" else path for path in paths]


def _check_outputs(inputs: list[str | None], outputs: list[str]) -> None:
    if inputs.count("-") > 1:
        raise click.UsageError("only one input can be standard input")
    if len({Path(output).resolve() for output in outputs}) < len(outputs):
        raise click.UsageError("each output needs a file of its own")
    for output in outputs:
        check_writable(output)
        refuse_overwriting(filter(None, inputs), output)


@transfer.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.model_file
@click.option("--target", metavar="FILE", help="Tagged text to adapt to. Its heads are not read.")
@_model
@options.learner
@options.reading
@options.seed
@options.jobs
def direct(
    sources: tuple[str, ...],
    output: str,
    target: str | None,
    reading: dict[str, Any],
    settings: dict[str, str],
    **arguments: Any,
) -> None:
    """Learn from treebanks that share the target's tags.

    Each SOURCE, a file or a folder, is one language. The model parses tagged text. Beside the
    model's options, --set takes source_words, target_words, likeness, reorder, variety, guidance
    and self_train.
    """
    from semiparse.core.model import check_model_name
    from semiparse.transfer.direct import transfer_direct

    check_model_name(output)
    _check_outputs([*sources, target], [output])
    text = read(target, purpose="tags", **reading) if target else None
    transfer_direct(_sources(sources), text, settings=settings, **arguments).save(output)
    say(f"Wrote {output}.")


@transfer.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.argument("target")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="OUT",
    help="A model file; or, if it ends in .conllu or is -, the projected trees.",
)
@click.option(
    "--alignments",
    multiple=True,
    metavar="FILE",
    help="Lines such as 0-0 1-2, source first; once for each SOURCE.  [default: found by eflomal]",
)
@click.option(
    "--save-alignments", multiple=True, metavar="FILE", help="Write them; once for each SOURCE."
)
@_model
@options.learner
@options.reading
@options.seed
@options.jobs
def project(
    sources: tuple[str, ...],
    target: str,
    output: str,
    alignments: tuple[str, ...],
    save_alignments: tuple[str, ...],
    reading: dict[str, Any],
    settings: dict[str, str],
    **arguments: Any,
) -> None:
    """Carry trees through word alignments to their translation, and learn from them.

    Each SOURCE has a tree for each sentence of TARGET, and several vote. TARGET is CoNLL-U, tagged
    text, or one tokenized sentence a line. Its heads are not used. Beside the model's options,
    --set takes target_words and stages.
    """
    from semiparse.core.model import check_model_name
    from semiparse.transfer.project import project_trees, transfer_project

    wants_trees = output == "-" or any(
        extension_of(output) in known.extensions and known.formalism == "dependency"
        for known in FORMATS
    )
    if not wants_trees:
        check_model_name(output)
    elif settings:
        raise click.UsageError(f"--set is for training, and {output} will hold trees")
    _check_outputs([*sources, target, *alignments], [output, *save_alignments])
    reading["tokenized"] = True
    text = read(target, purpose="words", **reading)
    given = _sources(sources), text, alignments or None
    if wants_trees:
        write(project_trees(*given, save_alignments=save_alignments), output)
    else:
        keywords = {"save_alignments": save_alignments, "settings": settings, **arguments}
        transfer_project(*given, **keywords).save(output)
    if output != "-":
        say(f"Wrote {output}.")
