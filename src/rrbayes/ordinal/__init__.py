"""Ordinal regression on answers given through a randomizing device. Knows no paper."""
