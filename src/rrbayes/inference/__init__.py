"""Importance sampling, optimisation, NUTS and the result of a fit. Knows no model."""
