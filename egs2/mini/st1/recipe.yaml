corpus: corpus
src_lang: es
tgt_lang: en
src_case: lc.rm
tgt_case: tc
src_nbpe: 100
tgt_nbpe: 100
st_config: conf/train_multi_decoder.yaml
mt_config: conf/train_mt.yaml
lm_config: conf/train_lm.yaml
inference_config: ../../../conf/decode.yaml

ngrams:
  src_ngram: {order: 4}

neural_lms:
  src_lm: {}

models:
  multi_decoder: {}
  mt: {source: gold}
  mt_ft_kd: {source: ctc, init: mt, teacher: mt, args: {max_epoch: 2, optim_conf: {lr: 0.001}}}

systems:
  beams:
    label: Attention alone
    model: multi_decoder
    args: {asr_ctc_weight: 0}
    grid: {asr_beam_size: [1, 10]}
  ctc:
    label: + CTC
    model: multi_decoder
  ngram:
    label: + CTC + n-gram
    model: multi_decoder
    lms: [src_ngram]
    tune: {asr_ngram_weight: [0.3, 0.6], asr_penalty: [0, 0.5], penalty: [0, 0.5]}
  neural_lm:
    label: + CTC + neural LM
    model: multi_decoder
    lms: [src_lm]
    tune: {asr_lm_weight: [0.3, 0.6], asr_penalty: [0, 0.5], penalty: [0, 0.5]}
  fast_md:
    label: Fast-MD (greedy CTC)
    model: multi_decoder
    args: {intermediates: greedy_ctc}
  gold:
    label: Gold transcripts
    model: multi_decoder
    args: {intermediates: gold}
  cascade: {label: Cascade, model: mt, source: ctc}
  cascade_ft_kd: {label: Cascade + FT + KD, model: mt_ft_kd}

tables:
  main:
    title: Mini Spanish-English (synthetic speech)
    systems: [ctc, beams, ngram, neural_lm, fast_md, gold]
    baseline: ctc
  cascade:
    title: The multi-decoder with CTC, and cascades from its transcripts
    systems: [ctc, cascade, cascade_ft_kd]
    metrics: [bleu, chrf, wer]
    baseline: ctc

pack: [ngram, cascade_ft_kd]
