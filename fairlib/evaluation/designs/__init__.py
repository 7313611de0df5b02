"""The outer folds: what the user wrote, or what suits the rows."""
