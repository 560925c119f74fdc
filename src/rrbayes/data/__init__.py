"""Files, columns, formulas and design matrices. Knows no model."""
