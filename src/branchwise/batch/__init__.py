"""Prediction from files to files, on one machine or many."""
