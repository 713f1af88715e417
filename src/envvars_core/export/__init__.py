"""The reference outside Sphinx: Markdown, a `.env.example` and JSON."""
