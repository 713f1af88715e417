from envvars_core.version import __version__

project = "sphinx-envvars"
release = __version__

extensions = ["myst_parser", "sphinx_envvars"]
exclude_patterns = ["_build", "examples"]
myst_enable_extensions = ["colon_fence", "deflist"]
myst_heading_anchors = 3

html_theme = "furo"
html_title = project
html_show_copyright = False
