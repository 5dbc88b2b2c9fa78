"""Proposing a correspondence between two taxonomies."""
