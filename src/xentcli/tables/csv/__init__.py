"""Delimited text: a plain parser that defines what a file means, and a fast one that agrees with it."""
