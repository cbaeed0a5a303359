"""Kaldi data directories, audio, text normalisation and tokenisers."""
