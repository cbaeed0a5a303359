# A Transformer for a few thousand sentence pairs.
frontend_conf: {embed_dim: 192}
encoder: transformer
encoder_conf:
  output_size: 192
  attention_heads: 4
  linear_units: 384
  num_blocks: 3
  dropout_rate: 0.2
  positional_dropout_rate: 0.2
decoder: transformer
decoder_conf:
  attention_heads: 4
  linear_units: 384
  num_blocks: 3
  dropout_rate: 0.2
  positional_dropout_rate: 0.2
model_conf: {share_decoder_input_output_embed: true, lsm_weight: 0.1, length_normalized_loss: true}

batch_type: sorted
batch_size: 48
max_epoch: 40
keep_nbest_models: 5
best_model_criterion: [[train, acc, max]]  # in effect the last epochs: 100 clips choose badly
optim: adamw
optim_conf: {lr: 0.002, betas: [0.9, 0.98], weight_decay: 0.1}
grad_clip: 1.0
scheduler: tristagelr
scheduler_conf:
  {max_steps: 3760, warmup_ratio: 0.06, hold_ratio: 0.54, decay_ratio: 0.4, final_lr_scale: 0.05}
use_amp: true
num_workers: 0
