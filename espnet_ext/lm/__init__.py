"""Counted models of text: n-grams, and a translation memory with its lexicon."""
