# shellcheck shell=bash disable=SC2034
# Where your corpora are, as absolute paths. A recipe's --corpus overrides its line here.

# The folder that holds full_corpus_newsplit/. Left empty, stage 1 downloads it.
MBOSHI_FRENCH=

# Post et al.'s fisher-callhome-corpus, which holds mapping/. Left empty, stage 1 downloads it.
FISHER_CALLHOME_CORPUS=
# The LDC's Fisher Spanish transcripts: the folder that holds data/transcripts/.
FISHER_LDC2010T04=
# A copy of github.com/isl-mt/fluent-fisher, which holds ids/.
FISHER_FLUENT=
