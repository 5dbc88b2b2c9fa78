"""Looking after labels: reviewing, auditing and migrating them."""
