"""A model as it is fitted: its inner loops, and what else its user left out."""
