"""Hugin's projects (.pto), both ways."""

from panoloom.projects.hugin.reading import read_pto
from panoloom.projects.hugin.writing import write_pto

__all__ = ["read_pto", "write_pto"]
