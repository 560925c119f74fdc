"""The papermill pipeline, and the tables, figures and reports that it shows."""
