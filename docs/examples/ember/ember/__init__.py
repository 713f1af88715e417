"""Python bindings for an imaginary GPU toolkit."""
