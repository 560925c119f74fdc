"""Logistic regression with one random intercept. Knows no paper."""
