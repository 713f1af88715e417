"""One renderer, and so one look, for every kind of setting. It builds stock nodes only."""
