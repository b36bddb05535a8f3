"""From photos to groups of cameras."""
