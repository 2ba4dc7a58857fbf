"""What to tell users whose table is too wide for a depth."""

WIDE_TABLES = "For many columns use the depths 'spatial' or 'projection'."
FEW_ROWS = "With about as many columns as rows, use 'spatial' with whiten=False."
