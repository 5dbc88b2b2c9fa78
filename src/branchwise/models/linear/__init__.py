"""TF-IDF and one linear score per node."""
