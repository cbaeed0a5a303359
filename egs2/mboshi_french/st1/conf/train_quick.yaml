# train_multi_decoder.yaml for a run of ten minutes: less regularised, on one speed.
# `tools/benchmark training` times it beside stock ESPnet.
frontend_conf: {n_fft: 400, hop_length: 160, n_mels: 40}
specaug: specaug
specaug_conf:
  apply_time_warp: false
  freq_mask_width_range: [0, 6]
  num_freq_mask: 2
  time_mask_width_range: [0, 12]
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
  dropout_rate: 0.0
  positional_dropout_rate: 0.0
extra_asr_decoder: transformer
extra_asr_decoder_conf: {attention_heads: 4, linear_units: 512, num_blocks: 2}
md_encoder: transformer
md_encoder_conf:
  {output_size: 128, attention_heads: 4, linear_units: 512, num_blocks: 2, input_layer: null}
decoder: transformer_md
decoder_conf: {attention_heads: 4, linear_units: 512, num_blocks: 2, use_speech_attn: true}
model_conf: {asr_weight: 0.5, mtlalpha: 0.4, lsm_weight: 0.1}

batch_type: length
batch_bins: 700000
max_epoch: 10
keep_nbest_models: 2
best_model_criterion: [[valid, loss, min]]
optim: adamw
optim_conf: {lr: 0.002, betas: [0.9, 0.98], weight_decay: 0.1}
scheduler: tristagelr
scheduler_conf:
  {max_steps: 3200, warmup_ratio: 0.1, hold_ratio: 0.55, decay_ratio: 0.35, final_lr_scale: 0.05}
use_amp: true
num_workers: 0
