"""From node scores to calibrated answers, in NumPy, for any model."""
