# The multi-decoder's ASR half alone, as a recogniser.
frontend_conf: {n_fft: 400, hop_length: 160, n_mels: 40}
specaug: specaug
specaug_conf:
  apply_time_warp: false
  freq_mask_width_range: [0, 8]
  num_freq_mask: 2
  time_mask_width_range: [0, 15]
  num_time_mask: 2

encoder: conformer
encoder_conf:
  output_size: 128
  attention_heads: 4
  linear_units: 512
  num_blocks: 4
  input_layer: conv2d
  macaron_style: true
  rel_pos_type: latest
  pos_enc_layer_type: rel_pos
  selfattention_layer_type: rel_selfattn
  activation_type: swish
  use_cnn_module: true
  cnn_module_kernel: 15
decoder: transformer
decoder_conf: {attention_heads: 4, linear_units: 512, num_blocks: 2}
model_conf: {ctc_weight: 0.5, lsm_weight: 0.1, report_cer: false, report_wer: false}

batch_type: length
batch_bins: 1000000
max_epoch: 14  # each passes over the corpus at three speeds
keep_nbest_models: 4
best_model_criterion: [[valid, acc, max]]
optim: adamw
optim_conf: {lr: 0.0015, betas: [0.9, 0.98], weight_decay: 0.1}
scheduler: tristagelr
scheduler_conf:
  {max_steps: 9400, warmup_ratio: 0.04, hold_ratio: 0.6, decay_ratio: 0.36, final_lr_scale: 0.05}
use_amp: true
num_workers: 0
