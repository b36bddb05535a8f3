"""Threads, a cluster's workers, and keeping a run within its memory budget."""
