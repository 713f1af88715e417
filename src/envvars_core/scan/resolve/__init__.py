"""The resolver: what an expression may be, and where a value goes. It knows nothing of the environment."""
