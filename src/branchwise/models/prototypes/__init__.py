"""Prototypes: a frozen sentence encoder, and one direction per node from its rows and its name."""
