"""Quantises a model to an error budget."""
