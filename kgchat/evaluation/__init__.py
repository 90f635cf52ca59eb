"""A system gives one Prediction for each turn of a Split. Every figure comes from those two."""
