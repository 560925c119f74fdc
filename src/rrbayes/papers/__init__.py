"""The two papers: their scenarios, their published tables and our verdicts."""
