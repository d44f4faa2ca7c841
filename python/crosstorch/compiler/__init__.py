"""Turns torch.export archives into C++ sources and a weights file."""
