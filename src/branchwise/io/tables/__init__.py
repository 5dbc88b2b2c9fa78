"""Every file format as one kind of table: named columns, and rows that know their line."""
