"""Rust."""

from __future__ import annotations

from typing import TYPE_CHECKING

from envvars_core.scan.ir.front_end import Outline
from envvars_core.scan.ir.syntax import Tree
from envvars_core.scan.languages.native import NativeLanguage
from envvars_core.scan.resolve.language import Access

if TYPE_CHECKING:
    from envvars_core.scan.project.layout import Layout
    from envvars_core.scan.resolve.evaluate import Evaluator
    from envvars_core.scan.resolve.linker import Linker

_LOG_FILTERS = ("from_env", "try_from_env", "init_from_env", "try_init_from_env")


class Rust(NativeLanguage):
    """Cargo's manifests tell what each file is for."""

    name = linkage = "rust"
    endings = (".rs",)
    markers = ("env", "option_env", "var", "var_os", "vars", "vars_os", "getenv", *_LOG_FILTERS)
    manifests = ("Cargo.toml",)
    # What these are called in a file depends on its `use` items. A bare `env` came in by some other way.
    readers = (
        dict.fromkeys(("std.env.var", "std.env.var_os", "env.var", "env.var_os"), Access.GETTER)
        | dict.fromkeys(("dotenv.var", "dotenvy.var", "libc.getenv", "getenv"), Access.GETTER)
        # A call of these is translated as `vars.items()`.
        | dict.fromkeys(("std.env.vars", "std.env.vars_os", "env.vars", "env.vars_os"), Access.MAPPING)
        | dict.fromkeys(("dotenv.vars", "dotenvy.vars"), Access.MAPPING)
    )

    def outline(self, text: str) -> Outline:
        from envvars_core.scan.languages.rust.outline import RustOutline

        return RustOutline(text)

    def translate(self, source: str) -> Tree:
        from envvars_core.scan.languages.rust.items import translate_chunk

        return translate_chunk(source)

    def linker(self, evaluator: Evaluator) -> Linker:
        from envvars_core.scan.languages.rust.linking import RustLinker

        return RustLinker(evaluator, self.linkage)

    def assign_roles(self, layout: Layout) -> None:
        from envvars_core.scan.languages.rust.phases import assign_roles

        assign_roles(layout.sources, layout.roles)

    def is_standard(self, name: str) -> bool:
        from envvars_core.scan.languages.rust.cargo import is_standard

        return is_standard(name)
