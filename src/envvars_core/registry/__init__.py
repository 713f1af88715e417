"""Reading and validating `envvars.toml`."""
