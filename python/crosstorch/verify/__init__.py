"""Runs a model in Python, and compares the results of a bundle with those."""
