"""The metrics' keys and printed names, importable without the libraries that compute them."""

NAMES = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER", "wer": "WER", "cer": "CER"}
