# The baseline of ON-TRAC's pipelines: the model of train_features.yaml, on filterbanks.
frontend_conf: {n_fft: 512, win_length: 400, hop_length: 160, n_mels: 80}
specaug: specaug
specaug_conf:
  time_warp_window: 5
  freq_mask_width_range: [0, 27]
  num_freq_mask: 2
  time_mask_width_ratio_range: [0, 0.05]
  num_time_mask: 5

encoder: transformer
encoder_conf: {output_size: 256, attention_heads: 4, linear_units: 2048, num_blocks: 6, input_layer: conv2d}
decoder: transformer
decoder_conf: {attention_heads: 4, linear_units: 2048, num_blocks: 3}
model_conf: {lsm_weight: 0.1}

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
