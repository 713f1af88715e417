"""The project's root and its reference, loaded when first asked for and once per build.

The references are kept beside Sphinx's environment, not in it: the environment is pickled, and a
reference from an earlier build would be stale.
"""

from pathlib import Path
from weakref import WeakKeyDictionary

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment

from envvars_core.errors import EnvvarsError
from envvars_core.reference import Reference, load_reference
from envvars_core.root import find_root

_loaded: WeakKeyDictionary[BuildEnvironment, dict[Path, Reference | EnvvarsError]] = WeakKeyDictionary()


def project_root(env: BuildEnvironment) -> Path:
    """The root that directives use unless they name another."""
    return Path(env.config.envvars_root)


def get_reference(env: BuildEnvironment, root: Path | None = None) -> Reference:
    """The reference of `root`, by default the project's. Raises EnvvarsError for bad input."""
    root = root or project_root(env)
    loaded = _loaded.setdefault(env, {})
    if root not in loaded:
        try:
            loaded[root] = _load(root)
        except EnvvarsError as error:
            loaded[root] = error
    outcome = loaded[root]
    if isinstance(outcome, EnvvarsError):
        raise outcome
    return outcome


def _load(root: Path) -> Reference:
    if not root.is_dir():
        raise EnvvarsError(f"{root} is not a folder; set envvars_root to the project's, relative to conf.py")
    return load_reference(root)


def _settle_root(app: Sphinx, config: Config) -> None:
    given = config.envvars_root
    # Sphinx itself warns about a value of the wrong type.
    root = Path(app.confdir, given) if isinstance(given, str | Path) else find_root(Path(app.confdir))
    config.envvars_root = str(root.resolve())


def _forget(app: Sphinx, _error: Exception | None) -> None:
    _loaded.pop(app.env, None)


def setup(app: Sphinx) -> None:
    app.add_config_value("envvars_root", None, "env", types=(str, type(Path()), type(None)))
    app.connect("config-inited", _settle_root, priority=900)
    app.connect("build-finished", _forget)
