"""Reading, validating and extending `envvars.toml`."""
