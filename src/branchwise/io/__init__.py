"""Tables and taxonomy files in, tables out. It knows formats, and nothing of learning."""
