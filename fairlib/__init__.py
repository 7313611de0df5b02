"""Shared folds and corrected statistics for comparing models."""
