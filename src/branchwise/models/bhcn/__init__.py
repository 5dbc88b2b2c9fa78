"""DB-BHCN: a pretrained encoder under a branching head."""
