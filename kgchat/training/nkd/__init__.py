"""NKD's training stages."""
