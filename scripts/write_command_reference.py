"""Print docs/commands.md from the commands' own help. A test fails if the two drift apart."""

import os
from argparse import SUPPRESS, Action

import django
from django.core.management import get_commands, load_command_class

from annotation_site.cli import product_commands

INTRODUCTION = """\
# Commands

`trigpoint` and `python manage.py` are the same program. Commands need no running server. Results go to standard output,
and progress and warnings to standard error. A mistake exits non-zero with a message that names its cause.

"""


def reference() -> str:
    parts = [INTRODUCTION.strip(), ""]
    for name in product_commands():
        command = load_command_class(get_commands()[name], name)
        parts.append(f"## {name}\n\n{command.help}\n")
        actions = command.create_parser("trigpoint", name)._actions
        if rows := [_row(action) for action in actions if action.dest != "help" and action.help != SUPPRESS]:
            parts.append("\n".join(["| Argument | Meaning |", "| --- | --- |", *rows, ""]))
    return "\n".join(parts)


def _row(action: Action) -> str:
    words = list(action.option_strings[-1:])
    if action.nargs != 0:
        value = action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper())
        words.append(f"{value}..." if action.nargs == "+" else str(value))
    meaning = (action.help or "") % vars(action) + " (required)" * bool(action.required and action.option_strings)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in (f"`{' '.join(words)}`", meaning.strip())) + " |"


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotation_site.settings")
    django.setup()
    print(reference(), end="")
