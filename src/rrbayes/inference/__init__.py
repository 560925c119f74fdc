"""Importance sampling, Newton's method, NUTS and their estimates. Arrays only; knows no model."""
