"""Taking over a project: what its docs already say, and a first registry."""
