"""What a researcher calls: the fit functions, and all that their result can answer."""
