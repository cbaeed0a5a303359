# ON-TRAC's 6+6-layer Conformer, narrowed for a CPU. It learns from translations alone.
frontend_conf: {n_fft: 400, hop_length: 160, n_mels: 80}
specaug: specaug
specaug_conf:
  apply_time_warp: false
  freq_mask_width_range: [0, 16]
  num_freq_mask: 2
  time_mask_width_range: [0, 15]
  num_time_mask: 2

encoder: conformer
encoder_conf:
  output_size: 64
  attention_heads: 4
  linear_units: 256
  num_blocks: 6
  input_layer: conv2d6
  macaron_style: true
  rel_pos_type: latest
  pos_enc_layer_type: rel_pos
  selfattention_layer_type: rel_selfattn
  activation_type: swish
  use_cnn_module: true
  cnn_module_kernel: 15
decoder: transformer
decoder_conf: {attention_heads: 4, linear_units: 256, num_blocks: 6}
model_conf: {lsm_weight: 0.1}

batch_type: length
batch_bins: 1000000
max_epoch: 2
keep_nbest_models: 1
best_model_criterion: [[valid, acc, max]]
optim: adamw
optim_conf: {lr: 0.003, betas: [0.9, 0.98], weight_decay: 0.1}
scheduler: tristagelr
scheduler_conf:
  {max_steps: 1350, warmup_ratio: 0.08, hold_ratio: 0.52, decay_ratio: 0.4, final_lr_scale: 0.05}
use_amp: true
num_workers: 0
