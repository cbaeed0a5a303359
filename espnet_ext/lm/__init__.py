"""N-gram estimation and KenLM queries."""
