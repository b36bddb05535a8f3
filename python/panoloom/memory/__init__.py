"""Keeping a run within its memory budget."""
