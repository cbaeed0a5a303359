# For the papers' corpora, whose longest test segments must be translated whole from a transcript.
beam_size: 10
asr_beam_size: 16
max_clip_duration: 180
