"""Libraries that read the environment on a project's behalf. `table.py` lists them."""
