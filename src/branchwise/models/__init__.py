"""The models. Each scores the nodes for a text, and has an entry in the registry."""
