"""Settings side by side. A man page is too narrow for that, and gets a list instead."""

from collections.abc import Sequence
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.transforms.post_transforms import SphinxPostTransform

from sphinx_envvars.render.text import Writer, line
from sphinx_envvars.render.view import Setting

_FIRST_HEADING = {"envvar": "Variable", "confval": "Option"}


def row(writer: Writer, setting: Setting, name: list[nodes.Node], about: list[nodes.Node]) -> nodes.row:
    cells: list[list[nodes.Node]] = [
        name,
        [writer.paragraph(setting.type)],
        [writer.paragraph(setting.default)],
        about,
    ]
    return nodes.row("", *(nodes.entry("", *cell) for cell in cells), classes=["envvars-row"])


def table(settings: Sequence[Setting], rows: list[nodes.row]) -> nodes.table:
    headings = [_FIRST_HEADING[settings[0].objtype], "Type", "Default", "Description"]
    head = nodes.row("", *(nodes.entry("", line([nodes.Text(heading)])) for heading in headings))
    # The longest name must fit: the text builder takes these as characters, and LaTeX as shares.
    widths = [max(20, *(len(setting.name) * 3 // 2 for setting in settings)), 12, 18, 44]
    group = nodes.tgroup(cols=len(widths))
    group += [nodes.colspec(colwidth=width) for width in widths]
    group += [nodes.thead("", head), nodes.tbody("", *rows)]
    return nodes.table("", group, classes=["envvars-table", "longtable", "colwidths-given"])


class TablesAsLists(SphinxPostTransform):
    """In a narrow cell, `man` would hyphenate the very names that readers search for."""

    default_priority = 400
    formats = ("man",)

    def run(self, **kwargs: Any) -> None:
        for node in list(self.document.findall(nodes.table)):
            if "envvars-table" in node["classes"]:
                rows = [row for row in node.findall(nodes.row) if "envvars-row" in row["classes"]]
                node.replace_self(nodes.definition_list("", *map(_list_item, rows)))


def _list_item(row: nodes.row) -> nodes.definition_list_item:
    name, kind, default, about = row.children
    heading = name.next_node(addnodes.desc_signature) or name.children[0]
    facts = [
        line([nodes.Text(f"{label}: "), *cell.children[0].children])
        for label, cell in (("Type", kind), ("Default", default))
        if cell.astext()
    ]
    return nodes.definition_list_item(
        "", nodes.term("", "", *heading.children), nodes.definition("", *about.children, *facts)
    )
