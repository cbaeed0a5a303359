# ON-TRAC's primary dialect system. The depths, 80 channels and SpecAugment are the poster's, as is
# speed perturbation, which recipe.yaml sets. The rest is ours. It needs no transcripts.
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
  num_blocks: 6
  input_layer: conv2d
  macaron_style: true
  rel_pos_type: latest
  pos_enc_layer_type: rel_pos
  selfattention_layer_type: rel_selfattn
  activation_type: swish
  use_cnn_module: true
  cnn_module_kernel: 31
decoder: transformer
decoder_conf: {attention_heads: 4, linear_units: 2048, num_blocks: 6}
model_conf: {lsm_weight: 0.1}

batch_type: length
batch_bins: 10000000  # samples: about 10 minutes of speech
max_epoch: 80
best_model_criterion: [[valid, acc, max]]
keep_nbest_models: 10
optim: adam
optim_conf: {lr: 0.002, betas: [0.9, 0.98]}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 15000}
use_amp: true
num_workers: 4
