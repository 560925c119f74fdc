"""The papermill pipeline, its Jupyter kernels, and the pages of the book."""
