"""`.. config-options::`: the directive, its wording, and the links from variables to options."""
