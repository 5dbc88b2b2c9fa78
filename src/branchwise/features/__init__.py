"""N-grams and TF-IDF."""
