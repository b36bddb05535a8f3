"""Plain data about photos and panoramas. Nothing here reads a file, and nothing changes."""
