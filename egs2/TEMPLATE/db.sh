# shellcheck shell=bash disable=SC2034
# Where your corpora are, as absolute paths. A recipe's --corpus overrides its line here.

# The folder that holds full_corpus_newsplit/. Left empty, stage 1 downloads it.
MBOSHI_FRENCH=
