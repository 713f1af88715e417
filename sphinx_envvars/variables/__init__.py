"""`.. envvars::`: the directive, its wording, and drift as warnings."""
