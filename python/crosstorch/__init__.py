"""The parts of crosstorch that call torch, and the Python binding of a deployed library."""
