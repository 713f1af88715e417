"""Following the manual: a section's captioned blocks are files, and its console blocks are the truth."""

import re
import shlex
from pathlib import Path

from invoke import envvars

BLOCK = re.compile(
    r"^```(?:\{code-block\} \w+\n:caption: (\S+)|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL
)


def page(name):
    return (Path(__file__).parents[1] / "docs" / name).read_text("utf-8")


def sections(*names):
    """The sections of some pages, by "page: title"."""
    return {
        f"{name}: {section.partition(chr(10))[0]}": section
        for name in names
        # A heading with no blank line or label before it belongs to an example.
        for section in re.split(r"\n(?:\n|\([\w-]+\)=\n)## ", page(name))[1:]
    }


def replay(transcript, root):
    said = ""
    for command in re.findall(r"^\$ (.*)", transcript, re.MULTILINE):
        program, *arguments = shlex.split(command)
        if program == "cat":
            output = (root / arguments[0]).read_text("utf-8")
        else:
            outcome = envvars(root, *arguments)
            output = outcome.out + outcome.err
        said += f"$ {command}\n{output}"
    return said
