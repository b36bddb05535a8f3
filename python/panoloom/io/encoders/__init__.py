"""Encoding pictures in strips that are independent of each other, and joining them."""
