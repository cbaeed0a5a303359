corpus_type: fisher_callhome
src_lang: es
tgt_lang: en  # unused: each multi-decoder's setup writes Spanish instead
src_case: lc.rm
tgt_case: lc.rm
train_set: fisher_train
valid_set: fisher_dev
test_sets: [fisher_dev, fisher_dev2, fisher_test, callhome_devtest, callhome_evltest]
speed_perturb_factors: [0.9, 1.0, 1.1]
audio_format: flac
max_wav_duration: 30
src_nbpe: 1000
tgt_nbpe: 1000
st_config: ../../../conf/train_multi_decoder_speech_attention.yaml
asr_config: ../../../conf/train_asr.yaml
inference_config: ../../../conf/decode_paper.yaml

setups:
  phonemes: {tgt_lang: es, src_g2p: spa-Latn, src_token_type: word}
  characters: {tgt_lang: es, src_token_type: char}
  bpe100: {tgt_lang: es, src_nbpe: 100}

models:
  encoder_decoder: {task: asr}
  phonemes: {setup: phonemes}
  characters: {setup: characters}
  bpe100: {setup: bpe100}

systems:
  encoder_decoder:
    label: Encoder-decoder
    model: encoder_decoder
    tune: {ctc_weight: &ctc [0, 0.3], penalty: &bonus [0, 0.3, 0.6]}
  phonemes:
    label: Multi-decoder, phonemes
    model: phonemes
    tune: &both_passes {asr_ctc_weight: *ctc, asr_penalty: *bonus, penalty: *bonus}
  characters: {label: "Multi-decoder, characters", model: characters, tune: *both_passes}
  bpe100: {label: "Multi-decoder, BPE100", model: bpe100, tune: *both_passes}

tables:
  decomposed:
    title: Transcripts in 1,000 pieces, directly and by way of smaller units
    systems: [encoder_decoder, phonemes, characters, bpe100]
    metrics: [wer]
    baseline: encoder_decoder
    notes: [All systems are tuned on fisher_dev.]
  intermediates:
    title: The errors of each pass
    systems: [phonemes, characters, bpe100]
    test_sets: [fisher_dev2]
    metrics: [inner_wer, wer, cer]
    notes: [The intermediate WER of phonemes counts each phoneme and each word boundary as a word.]

pack: [bpe100]
