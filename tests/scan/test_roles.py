"""How a project uses a file decides its phase, and the folder's name only breaks ties."""

import pytest

from envvars_core.model.results import ScanSettings
from envvars_core.scan.planning import lay_out
from envvars_core.scan.project.layout import EntryPoint
from envvars_core.scan.source.sources import Sources
from scanning import names, scan, table, variable

READ = "import os\nos.getenv('A')\n"
C_READ = 'int f(void) { return !getenv("A"); }\n'
CMAKE_READ = "use($ENV{A})\n"
NAMED = "[project]\nname = 'pkg'\n"
PACKAGE = {"pyproject.toml": NAMED, "pkg/__init__.py": ""}
LISTED = PACKAGE | {"pyproject.toml": NAMED + "[tool.setuptools]\npackages = ['pkg']"}

PYTHON = {
    "imported by the package": (PACKAGE | {"pkg/a.py": "import scripts.b", "scripts/b.py": READ}, "run"),
    "a package that is named for the build, and that only the build imports": (
        {"setup.py": "import buildconfig.a", "buildconfig/__init__.py": "", "buildconfig/a.py": READ},
        "build",
    ),
    "a script beside a package that has the project's name": (
        PACKAGE | {"chores/upgrade.py": READ + "if __name__ == '__main__': main()"},
        "dev",
    ),
    "a package that holds its own setup.py": (
        {"plugin/pyproject.toml": "", "plugin/__init__.py": READ}
        | {"plugin/setup.py": "from setuptools import setup\nsetup()"},
        "run",
    ),
    "a script in a project that is not Python's": (
        {"CMakeLists.txt": "", "lapack/summary.py": READ + "import sys\nprint(sys.argv)"},
        "dev",
    ),
    "tests of speed": ({"modules/dnn/perf/main.py": READ}, "dev"),
    "a manual among the sources": (PACKAGE | {"pkg/simd/docs/conf.py": READ}, "docs"),
    "a tool of a native library that is copied in": (
        PACKAGE | {"csrc/kernels/tracker/__init__.py": "", "csrc/kernels/tracker/run.py": READ},
        "dev",
    ),
    "the same, where the product imports it": (
        PACKAGE | {"pkg/a.py": "import tracker", "csrc/kernels/tracker/__init__.py": READ},
        "run",
    ),
    "the bindings of a native library": (
        {"cpp/CMakeLists.txt": "", "cpp/lib/python/app/__init__.py": READ},
        "run",
    ),
    "a package's own part of the build": (
        PACKAGE | {"pkg/setup_package.py": READ + "def get_extensions(): ..."},
        "build",
    ),
    "imported in turn": (
        {"app.py": "from tools.a import x", "tools/a.py": "from . import b", "tools/b.py": READ},
        "run",
    ),
    "rest of an imported package": (
        {"app.py": "import tools", "tools/__init__.py": "", "tools/plugin.py": READ},
        "run",
    ),
    "neighbour of an imported script": (
        {"app.py": "import tools.a", "tools/a.py": "", "tools/b.py": READ},
        "dev",
    ),
    "imported only in a docstring": ({"app.py": '"""\nimport tools.a\n"""', "tools/a.py": READ}, "dev"),
    "imported by a stray script": (PACKAGE | {"lint.py": "import tools.a", "tools/a.py": READ}, "dev"),
    "named like a test, and imported": (
        PACKAGE | {"pkg/a.py": "from . import t_test", "pkg/t_test.py": READ},
        "run",
    ),
    "tests that the package can start": (
        PACKAGE | {"pkg/a.py": "def test():\n    from .tests import b", "pkg/tests/b.py": READ},
        "test",
    ),
    "named after the distribution": (
        {"pyproject.toml": "[project]\nname = 'Docker'", "docker/__init__.py": READ},
        "run",
    ),
    "the only package of a wheel": ({"docker/__init__.py": "", "docker/a.py": READ}, "run"),
    "listed in setup.py": ({"setup.py": "setup(packages=['tools'])", "tools/__init__.py": READ}, "run"),
    "listed in setup.cfg": (
        {"setup.cfg": "[options]\npackages =\n  a\n  tools", "tools/__init__.py": READ},
        "run",
    ),
    "listed for hatch": (
        {"pyproject.toml": "[tool.hatch.build.targets.wheel]\npackages = ['dev/kit']", "dev/kit/a.py": READ},
        "run",
    ),
    "listed tests": ({"setup.py": "setup(packages=['tests'])", "tests/__init__.py": READ}, "test"),
    "tests of a listed package": (
        {"setup.py": "setup(packages=['tools'])", "tools/__init__.py": "", "tools/tests/a.py": READ},
        "test",
    ),
    "installed as a script": ({"setup.py": "setup(scripts=['scripts/go.py'])", "scripts/go.py": READ}, "run"),
    "a plugin's entry point": (
        {"pyproject.toml": "[project.entry-points.kit]\na = 'tools.a'", "tools/a.py": READ},
        "run",
    ),
    "compiled by setup.py": ({"setup.py": "Extension('a', ['tools/a.c'])", "tools/a.c": C_READ}, "run"),
    "copied by the build": (
        {"setup.py": "hook = 'hook.py'\nself.copy_file(hook, out)", "hook.py": READ},
        "run",
    ),
    "named in a message": ({"setup.py": "print('now run tools/a.py')", "tools/a.py": READ}, "dev"),
    "run through variables": (
        PACKAGE
        | {"setup.py": "p = ROOT / 'pkg' / 'a.py'\nwith open(p) as f:\n    exec(f.read())", "pkg/a.py": READ},
        "build run",
    ),
    "run from a folder that is filled in": (
        {"setup.py": "for p in plugins:\n    execfile('%s/hook.py' % p)", "a/hook.py": READ, "b/hook.py": ""},
        "build",
    ),
    "read by the build as text": (
        PACKAGE | {"setup.py": "text = open('pkg/a.py').read()", "pkg/a.py": READ},
        "run",
    ),
    "the package around a module on the path": (
        PACKAGE | {"setup.py": "sys.path.append('pkg')\nimport a", "pkg/a.py": "", "pkg/__init__.py": READ},
        "run",
    ),
    "a cffi script": (
        PACKAGE | {"setup.py": "setup(cffi_modules=['pkg/ffi.py:ffi'])", "pkg/ffi.py": READ},
        "build",
    ),
    "setup.py that the program imports": ({"main.py": "from app import setup", "app/setup.py": READ}, "run"),
    "setup.py in a package without __init__.py": (
        {"pyproject.toml": NAMED, "src/pkg/db/setup.py": READ},
        "run",
    ),
    "a test helper": (PACKAGE | {"support.py": "import pytest\n" + READ}, "test"),
    "a pytest plugin": ({"pyproject.toml": NAMED, "pkg.py": "import pytest\n" + READ}, "run"),
    "a test project": (PACKAGE | {"fixtures/demo/setup.py": READ}, "test"),
    "a script that is not installed": (LISTED | {"win/a.py": READ + "if __name__ == '__main__': ..."}, "dev"),
    "such a script without a guard": (LISTED | {"win/a.py": READ + "sys.exit(0)"}, "dev"),
    "a test suite in the package": (PACKAGE | {"pkg/testsuite/a.py": READ}, "test"),
    "a script beside the build's helpers": (
        LISTED
        | {"setup.py": "import helpers.flags", "helpers/__init__.py": "", "helpers/flags.py": ""}
        | {"helpers/clean.py": READ + "if __name__ == '__main__': ..."},
        "dev",
    ),
    "a script at the root": (LISTED | {"manage.py": READ + "if __name__ == '__main__': ..."}, "run"),
    "an ending in capitals": ({"APP.PY": READ}, "run"),
    "manifests that cannot be parsed": ({"pyproject.toml": "[", "setup.cfg": "x", "a.py": READ}, "run"),
}
MESON = {
    "the package around a generator that imports its neighbour": (
        {
            "pyproject.toml": NAMED,
            "meson.build": "custom_target('x', command: [py, files('pkg/gen/make.py')])",
            "pkg/__init__.py": READ,
            "pkg/gen/__init__.py": "",
            "pkg/gen/make.py": "from . import tables",
            "pkg/gen/tables.py": "",
        },
        "run",
    ),
    "a program that is installed": (
        {
            "meson.build": "subdir('tools')",
            "tools/meson.build": "executable('a', 'a.c', install: true)",
            "tools/a.c": C_READ,
        },
        "run",
    ),
    "a program that is not": (
        {
            "meson.build": "subdir('tools')",
            "tools/meson.build": "executable('a', 'a.c')",
            "tools/a.c": C_READ,
        },
        "dev",
    ),
    "an installed folder": (
        {"meson.build": "install_subdir('tools', install_dir: d)", "tools/a.py": READ},
        "run",
    ),
    "a generator inside the package": (
        PACKAGE
        | {"meson.build": "gen = files('pkg/gen.py')\ncustom_target(command: [py, gen])", "pkg/gen.py": READ},
        "build",
    ),
}
CMAKE = {
    "included by a module's name": (
        {"CMakeLists.txt": "include(Flags)", "ci/Flags.cmake": CMAKE_READ},
        "build",
    ),
    "included under build": (
        {"CMakeLists.txt": "include(${PROJECT_SOURCE_DIR}/build/x/a.cmake)", "build/x/a.cmake": CMAKE_READ},
        "build",
    ),
    "included by a computed name": (
        {"CMakeLists.txt": "include(os/${name}.cmake)", "os/bsd.cmake": CMAKE_READ},
        "build",
    ),
    "found as a package": ({"CMakeLists.txt": "find_package(Kit)", "m/FindKit.cmake": CMAKE_READ}, "build"),
    "on the module path": (
        {
            "CMakeLists.txt": 'set(CMAKE_MODULE_PATH "${DIR}/m;${CMAKE_MODULE_PATH}")',
            "m/FindKit.cmake": CMAKE_READ,
        },
        "build",
    ),
    "a toolchain on the module path": (
        {
            "CMakeLists.txt": "list(APPEND CMAKE_MODULE_PATH ${DIR}/m)",
            "m/arm.cmake": "set(CMAKE_SYSTEM_NAME Linux)\n" + CMAKE_READ,
        },
        "dev",
    ),
    "given to CMake by setup.py": (
        {"CMakeLists.txt": "", "setup.py": "x = '-Ca.cmake'", "a.cmake": CMAKE_READ},
        "build",
    ),
    "included by nothing": ({"CMakeLists.txt": "# include(a.cmake)", "a.cmake": CMAKE_READ}, "dev"),
    "included only by tests": (
        {
            "CMakeLists.txt": "add_subdirectory(tests)",
            "tests/CMakeLists.txt": "include(a)",
            "tests/a.cmake": CMAKE_READ,
        },
        "test",
    ),
    "a library that an installed program links": (
        {
            "CMakeLists.txt": "set(S tools/a.c)\nadd_library(l ${S})\n"
            "target_link_libraries(p l)\ninstall(TARGETS p)",
            "tools/a.c": C_READ,
        },
        "run",
    ),
    "a program that is not installed": (
        {"CMakeLists.txt": "add_executable(a tools/a.c)", "tools/a.c": C_READ},
        "dev",
    ),
    "an installed example": (
        {"CMakeLists.txt": "add_executable(a examples/a.c)\ninstall(TARGETS a)", "examples/a.c": C_READ},
        "dev",
    ),
    "an installed script": (
        {"CMakeLists.txt": "install(PROGRAMS tools/a.py DESTINATION bin)", "tools/a.py": READ},
        "run",
    ),
    "an installed script whose path is taken apart": (
        {
            "CMakeLists.txt": "foreach(f tools/a.py)\nget_filename_component(d ${f} DIRECTORY)\n"
            "install(FILES ${f} DESTINATION ${d})\nendforeach()",
            "tools/a.py": READ,
        },
        "run",
    ),
    "a script that it runs": (
        {"CMakeLists.txt": "execute_process(COMMAND py tools/a.py)", "tools/a.py": READ},
        "build",
    ),
}


def phases(root):
    return " ".join(variable(scan(root, all_phases=True)).phases)


@pytest.mark.parametrize(**table(PYTHON))
def test_phase_in_a_python_project(project, source, expected):
    assert phases(project(source)) == expected


@pytest.mark.parametrize(**table(MESON))
def test_phase_in_a_meson_project(project, source, expected):
    assert phases(project(source)) == expected


@pytest.mark.parametrize(**table(CMAKE))
def test_phase_in_a_cmake_project(project, source, expected):
    assert phases(project(source)) == expected


def test_header_that_shipped_code_includes_is_shipped(project):
    files = {"src/a.c": '#include "../tools/a.h"', "tools/a.h": C_READ, "tools/b.h": C_READ.replace("A", "B")}
    assert names(scan(project(files))) == "A"


@pytest.mark.parametrize("folder", ["third_party/kit", "external/kit", "external_libs/kit"])
@pytest.mark.parametrize("all_phases", [False, True])
def test_vendored_wrapper_is_followed_and_its_own_reads_stay_out(project, folder, all_phases):
    files = {
        "CMakeLists.txt": "",
        "src/a.cc": '#include <kit/all.h>\nbool f() { return knob("A"); }',
        f"{folder}/include/kit/all.h": '#include "knob.h"',
        f"{folder}/include/kit/knob.h": "const char* knob(const char* name);",
        f"{folder}/src/knob.cc": """
            const char* knob(const char* name) { return getenv(name); }
            void own() { knob("B"); getenv("C"); getenv(read_line()); }
            """,
    }
    assert names(scan(project(files), all_phases=all_phases)) == "A"


def test_module_of_a_package_without_init_knows_its_name(project):
    source = "import os\nos.getenv(__name__.replace('.', '_').upper())"
    files = {"pyproject.toml": NAMED, "src/pkg/db/__init__.py": "", "src/pkg/db/pool.py": source}
    assert names(scan(project(files))) == "PKG_DB_POOL"


@pytest.mark.parametrize(
    "manifest",
    [
        {"pyproject.toml": "[project.scripts]\ngo = 'pkg.cli:main'\n[project.entry-points.kit]\nx = 'pkg:x'"},
        {"pyproject.toml": "[tool.poetry.scripts]\ngo = 'pkg.cli:main'"},
        {"setup.cfg": "[options.entry_points]\nconsole_scripts =\n  go = pkg.cli:main\nkit =\n  x = pkg:x"},
        {"setup.py": "setup(entry_points={'console_scripts': ['go=pkg.cli:main'], 'kit': ['x = pkg:x']})"},
        {"setup.py": "setup(entry_points='''\n[console_scripts]\ngo = pkg.cli:main\n[kit]\nx = pkg:x\n''')"},
    ],
)
def test_programs_are_entry_points_and_plugins_are_not(project, manifest):
    files = dict.fromkeys(["pkg/__init__.py", "pkg/cli.py", "pkg/__main__.py", "tests/__main__.py"], "")
    root = project(files | manifest)
    sources = Sources(root, sorted(files | manifest))
    _, layout = lay_out(sources, ScanSettings(), ("run",))
    assert layout.entry_points == {EntryPoint("pkg/cli.py", "main"), EntryPoint("pkg/__main__.py")}


def test_an_import_from_a_test_package_does_not_ship_the_tests(project):
    files = {
        "app/__init__.py": "from app.test import helper",
        "app/test/__init__.py": "from .helpers import helper",
        "app/test/helpers.py": 'import os\nhelper = os.getenv("A_HELPER")',
        "app/test/sorting.py": 'import os\nos.getenv("A_LINES")',
    }
    assert [variable.name for variable in scan(project(files)).variables] == ["A_HELPER"]
