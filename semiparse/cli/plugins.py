"""The command that lists components."""

from __future__ import annotations

import json

import click

from semiparse.core import registry


@click.command("list-plugins")
@click.option("--json", "as_json", is_flag=True, help="Write a JSON list.")
def list_plugins(as_json: bool) -> None:
    """List the components, with the options that --set takes."""
    plugins = registry.list_plugins()
    if as_json:
        click.echo(json.dumps(plugins, indent=2, default=str))
        return
    formatter = click.get_current_context().make_formatter()
    for plugin in plugins:
        title = click.style(f"{plugin['kind']} {plugin['name']}", bold=True)
        lack = f" not installed: {plugin['not_installed']}" if "not_installed" in plugin else ""
        formatter.write(f"{title} ({plugin['package']} {plugin['version']}){lack}\n")
        with formatter.indentation():
            formatter.write_text(plugin["summary"])
            if rows := [
                (f"{o['name']}={_as_typed(o['default'])}", f"[{o['type']}] {o['help']}")
                for o in plugin["options"]
            ]:
                with formatter.indentation():
                    formatter.write_dl(rows)
    click.echo(formatter.getvalue(), nl=False)


def _as_typed(value: object) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
