"""From a composition to pixels: its canvas, its plan, then tiles and the file they go to."""
