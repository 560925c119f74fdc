"""Files, columns, formulas, design matrices and outcomes. Knows no model."""
