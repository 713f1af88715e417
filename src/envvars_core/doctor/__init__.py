"""Checking an environment against the reference, without ever repeating one of its values."""
