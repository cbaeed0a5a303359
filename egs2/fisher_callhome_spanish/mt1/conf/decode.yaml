beam_size: 5
