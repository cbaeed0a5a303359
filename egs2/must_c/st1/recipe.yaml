corpus_type: must_c
src_lang: en
tgt_lang: de
src_case: lc.rm
tgt_case: tc
valid_set: dev
test_sets: [tst-COMMON, tst-HE]
speed_perturb_factors: [0.9, 1.0, 1.1]
audio_format: flac
max_wav_duration: 30
token_joint: true
tgt_nbpe: 8000
st_config: ../../../conf/train_multi_decoder_speech_attention.yaml
asr_config: ../../../conf/train_asr.yaml
mt_config: ../../../conf/train_mt_transformer.yaml
lm_config: ../../../conf/train_lm.yaml
inference_config: ../../../conf/decode_paper.yaml

setups:
  italian: {tgt_lang: it, tgt_case: lc.rm, train_set: train.en-it, valid_set: dev.en-it}

neural_lms:
  src_lm: {}

models:
  encoder_decoder: {config: ../../../conf/train_encoder_decoder.yaml}
  multi_decoder: {}

  recogniser: {setup: italian, task: asr}
  clean: {setup: italian, source: gold}
  noisy: {setup: italian, source: recogniser}
  ft:
    setup: italian
    source: recogniser
    init: clean
    args: &further {max_epoch: 20, optim_conf: {lr: 0.0002}, scheduler_conf: {warmup_steps: 1000}}
  kd: {setup: italian, source: recogniser, teacher: clean}
  ft_kd: {setup: italian, source: recogniser, init: clean, teacher: clean, args: *further}
  kd_then_ft: {setup: italian, source: recogniser, init: kd, args: *further}
  ft_then_kd: {setup: italian, source: recogniser, init: ft, teacher: clean, args: *further}

systems:
  encoder_decoder:
    label: Encoder-decoder
    model: encoder_decoder
    args: &attention_alone {asr_ctc_weight: 0}
    tune: &bonuses {asr_penalty: [0, 0.3, 0.6], penalty: [0, 0.3, 0.6, 0.9]}
  multi_decoder:
    label: Multi-decoder + speech attention
    model: multi_decoder
    args: *attention_alone
    tune: *bonuses
  rescored:
    label: + CTC + LM
    model: multi_decoder
    lms: [src_lm]
    tune: {<<: *bonuses, asr_ctc_weight: [0.2, 0.4], asr_lm_weight: [0.1, 0.2, 0.3]}

  recogniser: {label: Recogniser, model: recogniser, args: {beam_size: 10}}
  clean: {model: clean, label: MT_clean, tune: &bonus {penalty: [-0.4, 0, 0.4, 0.8]}}
  noisy: {model: noisy, label: MT_asr, tune: *bonus}
  ft: {model: ft, label: MT_asr + FT, tune: *bonus}
  kd: {model: kd, label: MT_asr + KD, tune: *bonus}
  ft_kd: {model: ft_kd, label: MT_asr + FT + KD, tune: *bonus}
  kd_then_ft: {model: kd_then_ft, label: MT_asr + KD → FT, tune: *bonus}
  ft_then_kd: {model: ft_then_kd, label: MT_asr + FT → KD, tune: *bonus}

tables:
  multi_decoder:
    title: MuST-C en-{tgt_lang}, cased
    systems: [encoder_decoder, multi_decoder, rescored]
    metrics: [bleu, wer]
    baseline: encoder_decoder
    notes:
      - >-
        Dalmia et al. report gains over the earlier best results of about 3 BLEU into German and 4
        into French.
  distillation:
    title: MuST-C en-it tst-COMMON (Fukuda et al. 2021, experiment 1)
    systems: [clean, noisy, ft, kd, ft_kd, kd_then_ft, ft_then_kd]
    test_sets: [tst-COMMON.en-it]
    sources: {recogniser: ASR input, gold: Clean input}
    metrics: [bleu]
    baseline: noisy
    on_request: true
    published:
      MT_clean: {tst-COMMON.en-it.recogniser: {bleu: 22.4}, tst-COMMON.en-it.gold: {bleu: 29.7}}
      MT_asr: {tst-COMMON.en-it.recogniser: {bleu: 22.1}, tst-COMMON.en-it.gold: {bleu: 27.2}}
      MT_asr + FT: {tst-COMMON.en-it.recogniser: {bleu: 23.2}, tst-COMMON.en-it.gold: {bleu: 29.8}}
      MT_asr + KD: {tst-COMMON.en-it.recogniser: {bleu: 22.5}, tst-COMMON.en-it.gold: {bleu: 28.2}}
      MT_asr + FT + KD:
        {tst-COMMON.en-it.recogniser: {bleu: 23.4}, tst-COMMON.en-it.gold: {bleu: 29.9}}
      MT_asr + KD → FT:
        {tst-COMMON.en-it.recogniser: {bleu: 23.1}, tst-COMMON.en-it.gold: {bleu: 29.3}}
      MT_asr + FT → KD:
        {tst-COMMON.en-it.recogniser: {bleu: 23.5}, tst-COMMON.en-it.gold: {bleu: 30.2}}
  italian_asr:
    title: The recogniser of Fukuda et al.'s experiment 1
    systems: [recogniser]
    test_sets: [tst-COMMON.en-it]
    metrics: [wer]
    on_request: true
    published:
      Recogniser: {tst-COMMON.en-it: {wer: 14.49}}

pack: [rescored, ft_then_kd]
