"""What a notebook shows and reads: tables, figures, drawings and settings."""
