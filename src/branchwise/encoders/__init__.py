"""Pretrained encoders: the one place where texts become tokens and vectors."""
