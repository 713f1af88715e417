"""The front end for Rust."""

from envvars_core.scan.languages import Outline
from envvars_core.scan.native.rust.cargo import is_standard
from envvars_core.scan.native.rust.cutting import RustOutline
from envvars_core.scan.native.rust.linking import RustLinker
from envvars_core.scan.native.rust.phases import assign_roles
from envvars_core.scan.parsing.syntax import Tree

__all__ = ["GETTERS", "LINKER", "assign_roles", "is_standard", "outline", "translate"]

LINKER = RustLinker
#: What these are called in a file depends on its `use` items. A bare `env` came in by some other way.
GETTERS = frozenset(
    {f"{module}.{name}" for module in ("std.env", "env") for name in ("var", "var_os")}
    | {"dotenv.var", "dotenvy.var"}
)


def outline(text: str) -> Outline:
    return RustOutline(text)


def translate(source: str) -> Tree:
    from envvars_core.scan.native.rust.items import translate_piece

    return translate_piece(source)
