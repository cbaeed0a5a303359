corpus_type: mboshi_french
src_lang: mb
tgt_lang: fr
src_case: lc.rm
tgt_case: lc.rm
test_sets: [dev]
speed_perturb_factors: [0.9, 1.0, 1.1]
src_nbpe: 50  # with 100, CTC took several epochs longer to find its alignments
tgt_nbpe: 1000
st_config: conf/train_multi_decoder.yaml
mt_config: conf/train_mt_bilstm.yaml
lm_config: conf/train_lm.yaml
inference_config: ../../../conf/decode.yaml
asr_tune_metric: cer

setups:
  text: {src_nbpe: 1000}  # 50 pieces suit CTC, but not a text encoder

ngrams:
  src_ngram: {order: 6}
  src_word_ngram: {order: 3, unit: word}

neural_lms:
  src_lm: {}

models:
  multi_decoder: {}
  encoder_decoder: {config: conf/train_encoder_decoder.yaml}
  mt: {setup: text, source: gold}
  mt_ft:
    setup: text
    source: ngram
    init: mt
    args: {max_epoch: 5, optim_conf: {lr: 0.001}, scheduler_conf: {max_steps: 450}}

systems:
  baseline:
    label: Encoder-decoder
    model: encoder_decoder
    args: {asr_beam_size: 16}
    tune: {asr_penalty: &bonuses [0, 0.5, 1, 1.5], penalty: *bonuses}
  beams:
    label: Multi-decoder
    model: multi_decoder
    args: {asr_ctc_weight: 0}
    grid: {asr_beam_size: [1, 4, 8, 16]}
    tune: {asr_penalty: *bonuses, penalty: *bonuses}
  ctc:
    label: + CTC
    model: multi_decoder
    args: {asr_beam_size: 16}
    tune:
      asr_ctc_weight: &ctc_weights [0.3, 0.5]
      asr_penalty: *bonuses
      penalty: *bonuses
  ngram:
    label: + CTC + n-gram
    model: multi_decoder
    lms: [src_ngram]
    args: {asr_beam_size: 16}
    tune:
      asr_ctc_weight: *ctc_weights
      asr_ngram_weight: &lm_weights [0.1, 0.2, 0.4]
      asr_penalty: *bonuses
      penalty: *bonuses
  word_ngram:
    label: + CTC + word n-gram
    model: multi_decoder
    lms: [src_word_ngram]
    args: {asr_beam_size: 16}
    tune:
      asr_ctc_weight: *ctc_weights
      asr_ngram_weight: *lm_weights
      asr_penalty: *bonuses
      penalty: *bonuses
  neural_lm:
    label: + CTC + neural LM
    model: multi_decoder
    lms: [src_lm]
    args: {asr_beam_size: 16}
    tune:
      asr_ctc_weight: *ctc_weights
      asr_lm_weight: *lm_weights
      asr_penalty: *bonuses
      penalty: *bonuses
  fast_md:
    label: Fast-MD (greedy CTC)
    model: multi_decoder
    args: {intermediates: greedy_ctc}
    tune: {penalty: *bonuses}
  gold:
    label: Gold transcripts
    model: multi_decoder
    args: {intermediates: gold}
    tune: {penalty: *bonuses}
  cascade: {label: Cascade, model: mt, source: ngram, tune: {penalty: *bonuses}}
  cascade_ft: {label: Cascade + FT, model: mt_ft, tune: {penalty: *bonuses}}
  text: {label: MT of gold transcripts, model: mt, tune: {penalty: *bonuses}}

tables:
  main:
    title: Mboshi-French dev, 514 clips
    systems: [baseline, beams, ctc, ngram, word_ngram, neural_lm, fast_md, gold]
    metrics: [bleu, chrf, wer, cer]
    baseline: baseline
  cascade:
    title: The multi-decoder with CTC and the n-gram, and cascades from its transcripts
    systems: [ngram, cascade, cascade_ft, text]
    metrics: [bleu, chrf, wer]
    baseline: ngram
