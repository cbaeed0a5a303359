# A multi-decoder with speech attention, small enough to train in minutes on a CPU.
frontend_conf: {n_fft: 512, win_length: 400, hop_length: 160, n_mels: 24}
specaug: specaug
specaug_conf:
  apply_time_warp: false
  freq_mask_width_range: [0, 4]
  num_freq_mask: 1
  time_mask_width_range: [0, 8]
  num_time_mask: 2

encoder: conformer
encoder_conf:
  output_size: 96
  attention_heads: 2
  linear_units: 256
  num_blocks: 2
  rel_pos_type: latest
  use_cnn_module: true
  cnn_module_kernel: 15
extra_asr_decoder: transformer
extra_asr_decoder_conf: {attention_heads: 2, linear_units: 256, num_blocks: 1}
md_encoder: transformer
md_encoder_conf:
  {output_size: 96, attention_heads: 2, linear_units: 256, num_blocks: 1, input_layer: null}
decoder: transformer_md
decoder_conf: {attention_heads: 2, linear_units: 256, num_blocks: 2, use_speech_attn: true}
model_conf: {asr_weight: 0.5, mtlalpha: 0.4, lsm_weight: 0.1}

batch_type: length
batch_bins: 500000
max_epoch: 12
keep_nbest_models: 3
optim: adam
optim_conf: {lr: 0.003, betas: [0.9, 0.98]}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 300}
num_workers: 0
