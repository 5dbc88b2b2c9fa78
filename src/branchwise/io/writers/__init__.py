"""Rows out to a file or standard output, in constant memory. Users' text stays text."""
