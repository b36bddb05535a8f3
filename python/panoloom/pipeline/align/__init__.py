"""From frames to geometry: surveys, links, groups, and the straightening of each."""
