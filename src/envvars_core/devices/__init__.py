"""Compute devices: one model, one module per backend, and snapshots."""
