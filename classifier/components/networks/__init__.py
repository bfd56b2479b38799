"""The papers' neural networks, and their training loop. These modules import torch."""
