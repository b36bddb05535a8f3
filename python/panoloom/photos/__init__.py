"""Photos as the stages see them: their pixels, their masks and their common look."""
