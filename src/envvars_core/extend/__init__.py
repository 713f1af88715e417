"""Proposing entries for a registry, and writing them into it."""
