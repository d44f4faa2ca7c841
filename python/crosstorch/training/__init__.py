"""Compiles a training step beside a model's entry points, and checks it against torch's autograd and optimisers."""
