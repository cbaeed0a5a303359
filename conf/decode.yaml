# Both passes of a multi-decoder. docs/decoding.md lists every key.
beam_size: 10
penalty: 0.0
asr_beam_size: 10
