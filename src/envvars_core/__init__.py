"""Find, describe and check the environment variables that a project reads."""
