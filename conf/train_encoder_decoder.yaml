# The baseline, with an auxiliary ASR task. For none, set asr_weight 0 and drop its decoder.
frontend_conf: {n_fft: 512, win_length: 400, hop_length: 160, n_mels: 80}
specaug: specaug
specaug_conf:
  apply_time_warp: true
  time_warp_window: 5
  freq_mask_width_range: [0, 30]
  num_freq_mask: 2
  time_mask_width_range: [0, 40]
  num_time_mask: 2

encoder: transformer
encoder_conf: {output_size: 256, attention_heads: 4, linear_units: 2048, num_blocks: 12}
extra_asr_decoder: transformer
extra_asr_decoder_conf: {attention_heads: 4, linear_units: 2048, num_blocks: 6}
decoder: transformer
decoder_conf: {attention_heads: 4, linear_units: 2048, num_blocks: 6}
model_conf: {asr_weight: 0.5, mtlalpha: 0.3, lsm_weight: 0.1}

batch_type: length
batch_bins: 10000000  # samples: about 10 minutes of speech
max_epoch: 50
best_model_criterion: [[valid, acc, max]]
keep_nbest_models: 10
optim: adam
optim_conf: {lr: 0.002, betas: [0.9, 0.98]}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 25000}
use_amp: true
num_workers: 4
