"""MyST's parser, set up for descriptions. It is slow to import, so import this module late."""

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from myst_parser.config.main import MdParserConfig
from myst_parser.mdit_to_docutils.base import token_line
from myst_parser.mdit_to_docutils.sphinx_ import SphinxRenderer
from myst_parser.parsers.mdit import create_md_parser
from myst_parser.warnings_ import MystWarnings
from sphinx.environment import BuildEnvironment


class _Renderer(SphinxRenderer):
    def render_link(self, token: SyntaxTreeNode) -> None:
        try:
            super().render_link(token)
        except (OSError, ValueError):
            # MyST asks the file system about a relative target, and that refuses a very long one.
            self.create_warning(
                "the target of this link is neither a URL nor a possible path; correct it",
                MystWarnings.XREF_MISSING,
                line=token_line(token, 0),
            )
            self.render_children(token)


def description_parser(env: BuildEnvironment) -> MarkdownIt:
    """A parser with the project's `myst_*` settings, if it has any."""
    config = getattr(env, "myst_config", None) or MdParserConfig()
    # `<name>` in a description is a placeholder, not HTML; and docutils allows no rule here.
    unwanted = ["html_block", "html_inline", "hr", "front_matter"]
    return create_md_parser(config, _Renderer).disable(unwanted, ignoreInvalid=True)
