"""Photos in and pictures out. The only part of panoloom that knows file formats."""
