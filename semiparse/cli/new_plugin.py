"""The command that writes a plugin package."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path
from string import Template

import click

from semiparse.core.errors import SetupError
from semiparse.core.files import reason

_TEMPLATES = Path(__file__).with_name("templates")
_LONGEST = 40
_LOOP = "semiparse learn sample-selection --model pcfg --labelled seed.mrg --pool pool.mrg -o run"
_USES = {
    "grammar": "semiparse train $name train.conllu -o model.spm",
    "parser": "semiparse parse pcfg.spm story.txt --parser $name",
    "learner": "semiparse train pcfg train.mrg -o model.spm --learner $name",
    "scorer": "semiparse select model.spm pool.txt -n 20 --scorer $name",
    "selector": "semiparse select model.spm pool.txt -n 20 --selector $name",
    "oracle": f"{_LOOP} --oracle $name",
}


@click.command("new-plugin")
@click.argument("folder", metavar="NAME", type=click.Path(path_type=Path))
@click.option("--kind", type=click.Choice(list(_USES)), required=True, help="What to write.")
def new_plugin(folder: Path, kind: str) -> None:
    """Write the folder NAME: a package with a working component of that name, and its tests.

    NAME may be a path. The package is semiparse-NAME, and its module semiparse_NAME.
    """
    from semiparse.core import registry

    name = _name_in(folder)
    for needed in ("grammar", "parser") if kind == "grammar" else (kind,):
        if registry.has(needed, name):
            raise SetupError(f"there is already a {needed} named {name!r}; choose another name")
    words = re.findall("[a-z0-9]+", name.lower())
    title = "My" * name[0].isdigit() + "".join(map(str.capitalize, words))
    module = "_".join(["semiparse", *words])
    fields = {
        "name": name,
        "kind": kind,
        "module": module,
        "package": module.replace("_", "-"),
        "Name": title.removesuffix(kind.capitalize()) + kind.capitalize(),
        "use": Template(_USES[kind]).substitute(name=name),
    }
    sources = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{module}.py": f"{kind}.py",
        f"tests/test_{module}.py": f"test_{kind}.py",
    }
    texts = {path: (_TEMPLATES / f"{s}.tmpl").read_text("utf-8") for path, s in sources.items()}
    _write(folder, {path: Template(text).substitute(fields) for path, text in texts.items()})
    click.echo(
        f"Wrote the {kind} {name} to {folder / module}.py. In that folder, run:\n"
        f"  pip install --editable . pytest\n  pytest\nThen try:\n  {fields['use']}",
        err=True,
    )


def _name_in(folder: Path) -> str:
    name = re.sub("^semiparse[-_]", "", Path(os.path.abspath(folder)).name)  # noqa: PTH100
    if len(name) > _LONGEST or not re.fullmatch("[A-Za-z0-9]+([-_][A-Za-z0-9]+)*", name):
        near = "-".join(re.findall("[A-Za-z0-9]+", name[:_LONGEST])) or "my-idea"
        raise SetupError(
            f"{name!r} cannot name a package: use at most {_LONGEST} ASCII letters and digits, "
            f"with - or _ between words, as in {near!r}"
        )
    return name


def _write(folder: Path, files: dict[str, str]) -> None:
    """Fill a new or empty folder, or leave it as it was."""
    made: list[Path] = []
    try:
        if not folder.exists():
            folder.mkdir(parents=True)
            made = [folder]
        elif not folder.is_dir() or any(entry.name != ".git" for entry in folder.iterdir()):
            raise SetupError(f"{folder} exists and is not an empty folder; nothing was written")
        for path, text in files.items():
            made.append(folder / Path(path).parts[0])
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text, "utf-8")
        made = []
    except OSError as error:
        raise SetupError(f"{folder}: cannot be written: {reason(error)}") from None
    finally:
        for own in made:
            if own.is_dir():
                shutil.rmtree(own)
            else:
                own.unlink(missing_ok=True)
