"""Files and Python objects in, examples out; answers back to files."""
