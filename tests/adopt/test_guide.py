"""The manual's pages on adopting, exporting and examining are followed step by step."""

import re

import pytest

from check.test_manual import BLOCK, DOCS, replay

SECTIONS = {
    f"{name}: {section.partition(chr(10))[0]}": section
    for name in ("adopting.md", "export.md", "doctor.md")
    # A heading with no blank line before it belongs to an example.
    for section in re.split(r"\n\n## ", (DOCS / name).read_text("utf-8"))
    if "```console" in section
}


@pytest.mark.parametrize("title", SECTIONS)
def test_each_step_prints_what_the_page_shows(project, title):
    root = project({})
    for path, text in BLOCK.findall(SECTIONS[title]):
        if path:
            project({path: text})
        else:
            assert replay(text, root) == text
