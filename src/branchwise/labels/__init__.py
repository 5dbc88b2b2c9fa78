"""The taxonomy, the answers that are possible in it, and finding a node from what a user typed."""
