corpus_type: fisher_callhome_text
src_lang: es
tgt_lang: en
src_case: lc.rm
tgt_case: lc.rm
train_set: callhome_train_oracle
valid_set: fisher_dev_oracle
test_sets: [fisher_test_oracle]
token_joint: true
tgt_nbpe: 3000
mt_config: conf/train_mt_transformer.yaml
inference_config: conf/decode.yaml

setups:
  paper:
    train_set: fisher_train_fluent
    valid_set: fisher_dev_fluent
    tgt_nbpe: 8000
    mt_config: ../../../conf/train_mt_transformer.yaml

models:
  clean: {source: gold}
  asr: {source: asr}
  ft:
    source: asr
    init: clean
    args: &further {max_epoch: 8, optim_conf: {lr: 0.001}, scheduler_conf: {max_steps: 1750}}
  kd: {source: asr, teacher: clean}
  ft_kd: {source: asr, init: clean, teacher: clean, args: *further}
  kd_then_ft: {source: asr, init: kd, args: *further}
  ft_then_kd: {source: asr, init: ft, teacher: clean, args: *further}

  bilstm: {source: gold, config: conf/train_mt_bilstm.yaml}
  convs2s: {source: gold, config: conf/train_mt_convs2s.yaml}
  ft_word_kd: {source: asr, init: clean, teacher: clean, kd_level: word, args: *further}

  paper_clean: {setup: paper, source: gold}
  paper_asr: {setup: paper, source: asr}
  paper_ft:
    setup: paper
    source: asr
    init: paper_clean
    args: &longer {max_epoch: 20, optim_conf: {lr: 0.0002}, scheduler_conf: {warmup_steps: 1000}}
  paper_kd: {setup: paper, source: asr, teacher: paper_clean}
  paper_ft_kd: {setup: paper, source: asr, init: paper_clean, teacher: paper_clean, args: *longer}
  paper_kd_then_ft: {setup: paper, source: asr, init: paper_kd, args: *longer}
  paper_ft_then_kd: {setup: paper, source: asr, init: paper_ft, teacher: paper_clean, args: *longer}

systems:
  clean: {model: clean, label: MT_clean, tune: &bonus {penalty: [0, 0.4, 0.8]}}
  asr: {model: asr, label: MT_asr, tune: *bonus}
  ft: {model: ft, label: MT_asr + FT, tune: *bonus}
  kd: {model: kd, label: MT_asr + KD, tune: *bonus}
  ft_kd: {model: ft_kd, label: MT_asr + FT + KD, tune: *bonus}
  kd_then_ft: {model: kd_then_ft, label: MT_asr + KD → FT, tune: *bonus}
  ft_then_kd: {model: ft_then_kd, label: MT_asr + FT → KD, tune: *bonus}

  bilstm: {model: bilstm, label: BiLSTM, tune: *bonus}
  convs2s: {model: convs2s, label: ConvS2S, tune: *bonus}
  ft_word_kd: {model: ft_word_kd, label: MT_asr + FT + word-level KD, tune: *bonus}

  paper_clean: {model: paper_clean, label: MT_clean, tune: &wide {penalty: [-0.4, 0, 0.4, 0.8]}}
  paper_asr: {model: paper_asr, label: MT_asr, tune: *wide}
  paper_ft: {model: paper_ft, label: MT_asr + FT, tune: *wide}
  paper_kd: {model: paper_kd, label: MT_asr + KD, tune: *wide}
  paper_ft_kd: {model: paper_ft_kd, label: MT_asr + FT + KD, tune: *wide}
  paper_kd_then_ft: {model: paper_kd_then_ft, label: MT_asr + KD → FT, tune: *wide}
  paper_ft_then_kd: {model: paper_ft_then_kd, label: MT_asr + FT → KD, tune: *wide}

tables:
  free:
    title: Fisher test, four references, trained on CALLHOME with oracle paths as clean text
    systems: [clean, asr, ft, kd, ft_kd, kd_then_ft, ft_then_kd]
    sources: &inputs {asr: ASR input, gold: Oracle-path input}
    metrics: [bleu]
    baseline: asr
    notes:
      - Lattice-oracle paths stand in for the transcripts throughout, also in the WER below.
  architectures:
    title: MT_clean, a Transformer, beside ON-TRAC's two models
    systems: [clean, bilstm, convs2s]
    sources: *inputs
    metrics: [bleu]
    baseline: clean
    on_request: true
  word_level:
    title: Sequence-level and word-level distillation
    systems: [ft_kd, ft_word_kd]
    sources: *inputs
    metrics: [bleu]
    baseline: ft_kd
    on_request: true
  paper:
    title: Fisher test, two fluent references (Fukuda et al. 2021, experiment 2)
    systems:
      [paper_clean, paper_asr, paper_ft, paper_kd, paper_ft_kd, paper_kd_then_ft, paper_ft_then_kd]
    test_sets: [fisher_test_fluent]
    sources: {asr: ASR input, gold: Clean input}
    metrics: [bleu]
    baseline: paper_asr
    on_request: true
    published:
      MT_clean:
        {fisher_test_fluent.asr: {bleu: 17.5}, fisher_test_fluent.gold: {bleu: 26.8}}
      MT_asr:
        {fisher_test_fluent.asr: {bleu: 17.5}, fisher_test_fluent.gold: {bleu: 17.6}}
      MT_asr + FT:
        {fisher_test_fluent.asr: {bleu: 18.3}, fisher_test_fluent.gold: {bleu: 24.9}}
      MT_asr + KD:
        {fisher_test_fluent.asr: {bleu: 18.5}, fisher_test_fluent.gold: {bleu: 16.5}}
      MT_asr + FT + KD:
        {fisher_test_fluent.asr: {bleu: 18.8}, fisher_test_fluent.gold: {bleu: 25.2}}
      MT_asr + KD → FT:
        {fisher_test_fluent.asr: {bleu: 17.8}, fisher_test_fluent.gold: {bleu: 15.7}}
      MT_asr + FT → KD:
        {fisher_test_fluent.asr: {bleu: 19.0}, fisher_test_fluent.gold: {bleu: 25.2}}

pack: [ft_then_kd, paper_ft_then_kd]
