"""A person's decisions on the rows that a model is unsure of."""
