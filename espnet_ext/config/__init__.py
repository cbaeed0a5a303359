"""Recipe and decoding schemas. Unknown keys are errors."""
