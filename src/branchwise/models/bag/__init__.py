"""A small network over a bag of n-grams, in NumPy."""
