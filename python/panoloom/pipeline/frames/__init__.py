"""From sources to the pixels that the later steps take."""
