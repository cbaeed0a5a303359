# ON-TRAC's contrastive low-resource system: ST, ASR and MT at once, for approximate_transcripts.
# The depths are the poster's, and we read its 1024 and 2048 as feed-forward widths. The rest is ours.
frontend_conf: {n_fft: 512, win_length: 400, hop_length: 160, n_mels: 80}
specaug: specaug
specaug_conf:
  time_warp_window: 5
  freq_mask_width_range: [0, 27]
  num_freq_mask: 2
  time_mask_width_ratio_range: [0, 0.05]
  num_time_mask: 5

encoder: conformer
encoder_conf:
  output_size: 256
  attention_heads: 4
  linear_units: 1024
  num_blocks: 12
  input_layer: conv2d
  macaron_style: true
  rel_pos_type: latest
  pos_enc_layer_type: rel_pos
  selfattention_layer_type: rel_selfattn
  activation_type: swish
  use_cnn_module: true
  cnn_module_kernel: 31
decoder: transformer
decoder_conf: {attention_heads: 4, linear_units: 2048, num_blocks: 3}
extra_asr_decoder: transformer
extra_asr_decoder_conf: {attention_heads: 4, linear_units: 2048, num_blocks: 3}
extra_mt_encoder: transformer
extra_mt_encoder_conf: {output_size: 256, attention_heads: 4, linear_units: 1024, num_blocks: 3}
model_conf: {asr_weight: 0.3, mtlalpha: 0.5, mt_weight: 0.2, lsm_weight: 0.1}

batch_type: length
batch_bins: 4000000
max_epoch: 100
best_model_criterion: [[valid, acc, max]]
keep_nbest_models: 10
optim: adam
optim_conf: {lr: 0.001, betas: [0.9, 0.98]}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 4000}
use_amp: true
num_workers: 4
