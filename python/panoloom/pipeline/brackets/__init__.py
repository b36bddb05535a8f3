"""A bracket passes through the pipeline as one photo, which holds radiance."""
