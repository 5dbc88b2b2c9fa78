"""From a table to a corpus of texts and labels: reading, splitting and checking it."""
