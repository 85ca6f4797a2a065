"""Builds the starter model, and measures sitesift, on the corpus that docs/model-card.md describes."""
