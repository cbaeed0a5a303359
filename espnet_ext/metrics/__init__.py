"""Translation and transcript scores."""
