corpus_type: iwslt22_dialect
src_lang: aeb
tgt_lang: eng
src_case: lc.rm  # both are the organisers' own normalisation
tgt_case: lc.rm
valid_set: dev
test_sets: [dev, test1]
speed_perturb_factors: [0.9, 1.0, 1.1]
audio_format: flac
max_wav_duration: 30
src_nbpe: 1000
tgt_nbpe: 1000
asr_config: ../../../conf/train_asr_xlsr.yaml
inference_config: ../../../conf/decode_paper.yaml

setups:
  untranscribed: {use_src_lang: false}
  standard: &letters
    {train_set: mgb2_train, valid_set: mgb2_dev, src_token_type: char, speed_perturb_factors: []}
  tunisian: {<<: *letters, train_set: train_transcribed, valid_set: dev}
  text: {src_nbpe: 4000, tgt_nbpe: 4000}

ngrams:
  words: {setup: tunisian, unit: word, order: 5}

models:
  conformer: {setup: untranscribed, config: ../../../conf/train_conformer.yaml}
  xlsr_standard: {setup: standard, task: asr, args: {max_epoch: 5}}
  xlsr_tunisian: {setup: tunisian, task: asr, init: xlsr_standard}
  bilstm: {setup: text, source: gold, config: ../../../conf/train_mt_bilstm.yaml}
  convs2s: {setup: text, source: gold, config: ../../../conf/train_mt_convs2s.yaml}
  multi_decoder: {config: ../../../conf/train_multi_decoder_hierarchical.yaml}

systems:
  recogniser: {label: XLSR-53, model: xlsr_tunisian}
  recogniser_lm:
    label: XLSR-53 + 5-gram
    model: xlsr_tunisian
    lms: [words]
    tune: &fusion {asr_ngram_weight: [0.2, 0.4, 0.6], asr_word_bonus: [-2, -1, 0, 1]}
  primary: {label: "Primary: Conformer", model: conformer, tune: &bonus {penalty: [0, 0.3, 0.6, 0.9]}}
  contrastive1: {label: "Contrastive 1: BiLSTM", model: bilstm, source: recogniser, tune: *bonus}
  contrastive2: {label: "Contrastive 2: ConvS2S", model: convs2s, source: recogniser, tune: *bonus}
  post_evaluation:
    {label: "Post-evaluation: 5-gram, BiLSTM", model: bilstm, source: recogniser_lm, tune: *bonus}
  multi_decoder:
    label: Multi-decoder
    model: multi_decoder
    args: &joint {ctc_weight: 0.3}
    tune: *bonus
  multi_decoder_lm:
    label: Multi-decoder + 5-gram
    model: multi_decoder
    lms: [words]
    args: *joint
    tune: {<<: [*fusion, *bonus]}

tables:
  main:
    title: Tunisian Arabic into English
    systems: [primary, contrastive1, contrastive2, post_evaluation]
    metrics: [bleu]
    baseline: primary
    published:
      "Primary: Conformer": {dev: {bleu: 12.2}, test1: {bleu: 12.4}}
      "Contrastive 1: BiLSTM": {dev: {bleu: 15.1}, test1: {bleu: 13.6}}
      "Contrastive 2: ConvS2S": {dev: {bleu: 12.8}, test1: {bleu: 11.3}}
      "Post-evaluation: 5-gram, BiLSTM": {dev: {bleu: 16.0}, test1: {bleu: 14.4}}
    notes:
      - All systems are tuned on dev.
      - >-
        The poster calls its sets valid and test. Its test may be the blind test2 rather than test1,
        so that column is only a guide.
  asr:
    title: The cascades' recogniser
    systems: [recogniser, recogniser_lm]
    metrics: [wer, cer]
    baseline: recogniser
    published:
      XLSR-53: {dev: {wer: 45.1}}
      XLSR-53 + 5-gram: {dev: {wer: 41.5}}
    notes: [The poster does not say on which set it measured WER.]
  multi_decoder:
    title: Our multi-decoder beside ON-TRAC's primary system
    systems: [primary, multi_decoder, multi_decoder_lm]
    metrics: [bleu, wer, gold_bleu]
    baseline: primary
    on_request: true

pack: [post_evaluation]
