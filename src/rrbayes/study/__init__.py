"""Simulation studies: parameters, seeds, cached replicates and performance measures."""
