"""The drift check as Sphinx warnings.

It runs in every build, not when a page is read. Otherwise a second `sphinx-build -W` would pass with
nothing mended, and two directives would report everything twice.
"""

from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

from envvars_core.check.engine import check_reference
from envvars_core.errors import EnvvarsError
from sphinx_envvars.pagedata import PageData
from sphinx_envvars.project import get_reference

logger = logging.getLogger(__name__)

_roots: PageData[Path] = PageData("roots")


def watch(directive: SphinxDirective, root: Path) -> None:
    """Check `root` for as long as the current page shows it."""
    _roots.add(directive.env, root)


def _report(app: Sphinx, env: BuildEnvironment) -> None:
    for root in sorted({root for _page, root in _roots.items(env)}):
        try:
            reference = get_reference(env, root)
        except EnvvarsError:
            # The directive has said why. A manual without its reference is no success, -W or not.
            app.statuscode = 1
            continue
        try:
            findings = check_reference(reference)
        except EnvvarsError as error:
            logger.warning("%s", error, type="envvars", subtype="input")
            continue
        for finding in findings:
            logger.warning(
                "%s\n  help: %s",
                finding.message,
                finding.help,
                location=f"{root / finding.path}:{finding.line}",
                type="envvars",
                subtype=finding.rule.value,
            )


def setup(app: Sphinx) -> None:
    _roots.connect(app)
    app.connect("env-updated", _report)
