"""One beam search. It knows token ids and scorers, not ESPnet or audio."""
