"""Scores of models that were fitted elsewhere: from their predictions, or from a table."""
