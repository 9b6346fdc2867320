"""Typed numbers, lists and names."""
