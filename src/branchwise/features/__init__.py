"""Text to token numbers and vectors."""
