"""Texts to answers: in memory, or from files to files."""
