"""Write the table of options into reference.md: python docs/make_reference.py"""

import inspect
from collections import defaultdict
from pathlib import Path

import typer

import archclust as ac
from archclust.cli import app
from archclust.options import OPTIONS

PAGE = Path(__file__).with_name("reference.md")
HEADING = "| Option | Value | Meaning | Taken by |"


def users() -> dict[str, list[str]]:
    """By option, the functions and then the commands that take it."""
    found = defaultdict(list)
    for name in ac.__all__:
        if inspect.isfunction(function := getattr(ac, name)):
            for keyword in inspect.signature(function).parameters:
                found[keyword].append(f"{name}()")
    for name, command in typer.main.get_command(app).commands.items():
        for parameter in command.params:
            found[parameter.name].append(name)
    return found


def page() -> str:
    """The page, with its last table made anew."""
    lines, taken_by = [HEADING, "| --- | --- | --- | --- |"], users()
    for name, option in OPTIONS.items():
        value = ", ".join(f"`{choice}`" for choice in option.choices) or option.form.python
        if taken_by[name]:
            meaning = option.help.replace("``", "`")
            lines.append(f"| `{name}` | {value} | {meaning} | {', '.join(taken_by[name])} |")
    return PAGE.read_text(encoding="utf-8").partition(HEADING)[0] + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
