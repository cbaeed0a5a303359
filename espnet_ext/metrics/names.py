"""The metrics' keys and printed names, importable without the libraries that compute them."""

NAMES = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER", "wer": "WER", "cer": "CER"}
HEADINGS = NAMES | {
    "gold_bleu": "BLEU from gold",
    "inner_wer": "Intermediate WER",
    "inner_cer": "Intermediate CER",
}
"""With those that only a table has."""
SIGNIFICANCE_LEVEL = 0.05
