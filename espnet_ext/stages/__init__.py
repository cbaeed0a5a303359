"""The recipe stages, one file each."""
