"""The one training loop of the networks."""
