corpus_type: tamasheq
src_lang: taq
tgt_lang: fr
tgt_case: tc
test_sets: [valid, test]
max_wav_duration: 35  # many clips last 20 to 30 s
approximate_transcripts: Cnam-LMSSC/wav2vec2-french-phonemizer
src_token_type: char
tgt_nbpe: 1000
st_config: ../../../conf/train_w2v_st.yaml
asr_config: ../../../conf/train_asr_xlsr.yaml
inference_config: ../../../conf/decode.yaml

setups:
  untranscribed: {use_src_lang: false, approximate_transcripts: null}

models:
  w2v6: {setup: untranscribed}
  joint: {config: ../../../conf/train_joint.yaml}
  xlsr_asr: {task: asr}
  xlsr_ft: {setup: untranscribed, task: pretrain, config: ../../../conf/train_pretrain_continued.yaml}
  w2v_asr: {setup: untranscribed, config: &frozen ../../../conf/train_features.yaml, pretrained: xlsr_asr}
  w2v_ft: {setup: untranscribed, config: *frozen, pretrained: xlsr_ft}
  filterbanks: {setup: untranscribed, config: ../../../conf/train_filterbanks.yaml}

  depth: {setup: untranscribed, grid: {frontend_conf.num_layers: [4, 6, 8, 12]}}
  own_w2v: {setup: untranscribed, task: pretrain, config: ../../../conf/train_pretrain.yaml}
  own_w2v6: {setup: untranscribed, pretrained: own_w2v}
  off_the_shelf: {setup: untranscribed, config: *frozen}

systems:
  primary: {label: "Primary: W2V-6+ST", model: w2v6, tune: &bonus {penalty: [0, 0.5, 1, 1.5, 2]}}
  contrastive: {label: "Contrastive: ASR+ST", model: joint, tune: *bonus}
  contrastive2: {label: "Contrastive 2: W2V-ASR+ST", model: w2v_asr, tune: *bonus}
  contrastive3: {label: "Contrastive 3: W2V-FT+ST", model: w2v_ft, tune: *bonus}
  baseline: {label: Baseline, model: filterbanks, tune: *bonus}
  depth: {label: W2V-N+ST, model: depth, tune: *bonus}
  own_w2v6: {label: W2V-6+ST on your own wav2vec 2.0, model: own_w2v6, tune: *bonus}
  off_the_shelf: {label: Frozen XLSR-53, model: off_the_shelf, tune: *bonus}

tables:
  main:
    title: Tamasheq into French
    systems: [primary, contrastive, contrastive2, contrastive3, baseline]
    metrics: [bleu]
    baseline: baseline
    published:
      "Primary: W2V-6+ST": &primary {valid: {bleu: 8.3}, test: {bleu: 5.7}}
      "Contrastive: ASR+ST": {valid: {bleu: 6.4}, test: {bleu: 5.0}}
      "Contrastive 2: W2V-ASR+ST": {valid: {bleu: 3.6}, test: {bleu: 3.1}}
      "Contrastive 3: W2V-FT+ST": {valid: {bleu: 2.9}, test: {bleu: 2.5}}
      Baseline: {valid: {bleu: 2.2}, test: {bleu: 1.8}}
    notes: [All systems are tuned on valid.]
  depth:
    title: How many layers of wav2vec 2.0 to keep
    systems: [depth]
    metrics: [bleu]
    published: {"W2V-6+ST": *primary}
    on_request: true
  pretraining:
    title: Pre-training on Tamasheq against a network off the shelf
    systems: [own_w2v6, off_the_shelf]
    metrics: [bleu]
    published: {"W2V-6+ST": *primary}
    on_request: true

pack: [primary]
