"""Config classes: read from the source with the resolver, and merged with the registry."""
