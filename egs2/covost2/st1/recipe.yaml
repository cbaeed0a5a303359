corpus_type: covost2
src_lang: es
tgt_lang: en
src_case: lc.rm
tgt_case: lc.rm  # as the Fisher model writes
valid_set: dev
speed_perturb_factors: [0.9, 1.0, 1.1]
audio_format: flac
max_wav_duration: 30
token_joint: true
tgt_nbpe: 1000
st_config: ../../../conf/train_encoder_decoder.yaml
lm_config: ../../../conf/train_lm.yaml
inference_config: ../../../conf/decode_paper.yaml

setups:
  telephone: {fs: 8000}  # the band that the Fisher model has heard

neural_lms:
  in_domain: {tokens_of: fisher}

models:
  baseline: {}
  fisher: {setup: telephone, trained: ../../fisher_callhome_spanish/st1/exp/multi_decoder}

systems:
  baseline: {label: In-domain baseline, model: baseline, tune: {penalty: &bonus [0, 0.3, 0.6, 0.9]}}
  fisher:
    label: Multi-decoder, out of domain
    model: fisher
    args: {asr_ctc_weight: 0}
    tune: {asr_penalty: &asr_bonus [0, 0.5, 1], penalty: *bonus}
  ctc:
    label: + CTC
    model: fisher
    tune: {asr_ctc_weight: &ctc [0.2, 0.4], asr_penalty: *asr_bonus, penalty: *bonus}
  adapted:
    label: + CTC + in-domain LM
    model: fisher
    lms: [in_domain]
    tune: {asr_ctc_weight: *ctc, asr_lm_weight: [0.2, 0.4, 0.6], asr_penalty: *asr_bonus, penalty: *bonus}

tables:
  adaptation:
    title: CoVoST 2 test
    systems: [baseline, fisher, ctc, adapted]
    metrics: [bleu, wer]
    baseline: fisher
    published:
      In-domain baseline: {test: {bleu: 12.0}}
      Multi-decoder, out of domain: {test: {bleu: 12.6, wer: 46.5}}
      + CTC + in-domain LM: {test: {bleu: 15.0, wer: 36.7}}
    notes:
      - The published figures are for Spanish into English, and the baseline's is Wang et al.'s (2020).
      - The slides say only that the last row is rescored with the LM.
  in_domain:
    title: CoVoST 2 test, into {tgt_lang}
    systems: [baseline]
    on_request: true

pack: [adapted]
