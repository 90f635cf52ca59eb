"""A PDF holds only letters at positions. Its paragraphs, headings and tables are inferred."""
