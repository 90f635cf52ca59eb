"""CoLV's training stages."""
