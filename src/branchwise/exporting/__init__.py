"""Models into other forms, and back."""
