"""This module is the `lookalike` command. To start quickly, it loads only the one asked for."""

import atexit
import gc
import logging
import pkgutil
from typing import Any

import click

from lookalike.errors import LookalikeError

_COMMANDS = {
    "serve": ("serving:serve", "Serve the site."),
    "worker": ("working:worker", "Run background jobs as a Celery worker."),
    "password": ("maintaining:password", "Print the admin password."),
    "import": ("importing:import_", "Import or rescan a folder, a zip or a tar, and wait."),
    "metadata": (
        "importing:metadata",
        "Attach catalogue records: a CSV file in which a column names the picture.",
    ),
    "search": ("searching:search", "List the pictures that are most like the given ones."),
    "tags": ("tags:tags", "Make, teach and export tags."),
    "duplicates": (
        "duplicates:duplicates",
        "Plan which copies to keep, move the accepted spares away, or put them back.",
    ),
    "audit": ("audit:audit", "List the doubtful labels, and the pictures that are like no other."),
    "evaluate": ("evaluating:evaluate", "Measure a method on a labelled collection."),
    "compare": (
        "evaluating:compare",
        "Set evaluations side by side, with a paired test of each difference.",
    ),
    "vectors": ("own_methods:vectors", "Export a method's vectors, or import your own."),
    "methods": ("own_methods:methods", "Add or remove methods of your own."),
    "backup": (
        "maintaining:backup",
        "Copy the data into a new folder. The server may keep running.",
    ),
    "restore": (
        "maintaining:restore",
        "Put a backup in place of the present data, which is kept aside.",
    ),
    "check": ("maintaining:check", "Compare the catalogue with its files and features."),
}
"""Where each is in `webapp.commands`, and its help."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        place, summary = _COMMANDS[cmd_name]
        gc.disable()  # Importing makes many objects, and no garbage.
        command: click.Command = pkgutil.resolve_name(f"webapp.commands.{place}")
        gc.freeze()
        gc.enable()
        command.help = summary
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:
            from lookalike.engine import storage_fault  # noqa: PLC0415
            from webapp.terminal import printable  # noqa: PLC0415

            if isinstance(error, LookalikeError | OSError):
                raise click.ClickException(printable(str(error))) from error
            if fault := storage_fault(error):
                raise click.ClickException(fault) from error
            raise


@click.group(cls=_Commands)
@click.version_option(package_name="lookalike")
def main() -> None:
    """Find pictures by example. Settings come from LOOKALIKE_* variables."""
    atexit.register(gc.freeze)  # Python then exits without visiting every object again.
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
