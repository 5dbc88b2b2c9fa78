"""Who decided a row's label, and why the row was picked. Two columns of a table say so."""

DECIDED_BY, SAMPLED_FOR = "decided_by", "sampled_for"

PERSON, MODEL, ORIGINAL, LLM = DECIDERS = ("person", "model", "original", "llm")
MACHINES = (MODEL, LLM)  # any other value, or none, means a real label
MACHINE_WEIGHT = 0.3  # of such a row in training

PROOF, LEARNING, REVIEW = "proof", "learning", "review"
UNFAIR_SAMPLES = (LEARNING, REVIEW)  # picked because a model was unsure of them, so they are unlike other rows
