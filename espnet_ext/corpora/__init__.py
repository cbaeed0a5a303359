"""One file per corpus: the publisher's layout in, data directories out."""

from espnet_ext.corpora import (
    covost2,
    fisher_callhome,
    fisher_callhome_text,
    iwslt22_dialect,
    kaldi,
    mboshi_french,
    must_c,
    tamasheq,
)
from espnet_ext.corpora.corpus import Corpus

CORPORA: dict[str, Corpus] = {
    "covost2": covost2.CORPUS,
    "fisher_callhome": fisher_callhome.CORPUS,
    "fisher_callhome_text": fisher_callhome_text.CORPUS,
    "iwslt22_dialect": iwslt22_dialect.CORPUS,
    "kaldi": kaldi.CORPUS,
    "mboshi_french": mboshi_french.CORPUS,
    "must_c": must_c.CORPUS,
    "tamasheq": tamasheq.CORPUS,
}
