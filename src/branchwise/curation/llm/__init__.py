"""Asking a language model about the rows that a model is unsure of."""
