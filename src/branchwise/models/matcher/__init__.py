"""The matcher: a model from the words of the taxonomy, unlabelled texts, and whatever labels there are."""
