"""The rewrites of a traced graph, one in each file."""
