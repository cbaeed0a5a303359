# A small Transformer on the frozen features of wav2vec 2.0's sixth layer, which are cached.
frontend: pretrained
frontend_conf: {checkpoint: facebook/wav2vec2-base-960h, num_layers: 6}

encoder: transformer
encoder_conf: {output_size: 128, attention_heads: 4, linear_units: 384, num_blocks: 2}
decoder: transformer
decoder_conf: {attention_heads: 4, linear_units: 384, num_blocks: 2}
model_conf: {lsm_weight: 0.1}

batch_type: length
batch_bins: 1000000
max_epoch: 10
keep_nbest_models: 3
best_model_criterion: [[valid, acc, max]]
optim: adamw
optim_conf: {lr: 0.002, betas: [0.9, 0.98], weight_decay: 0.1}
scheduler: tristagelr
scheduler_conf:
  {max_steps: 2250, warmup_ratio: 0.08, hold_ratio: 0.52, decay_ratio: 0.4, final_lr_scale: 0.05}
use_amp: true
num_workers: 0
