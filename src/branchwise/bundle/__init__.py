"""A trained model as a value, and its folder on disk."""
