# Transformer-base with one table of embeddings, which needs `token_joint: true` in recipe.yaml.
frontend_conf: {embed_dim: 512, positional_dropout_rate: 0.3}
encoder: transformer
encoder_conf:
  {output_size: 512, attention_heads: 8, linear_units: 2048, num_blocks: 6, dropout_rate: 0.3}
decoder: transformer
decoder_conf:
  attention_heads: 8
  linear_units: 2048
  num_blocks: 6
  dropout_rate: 0.3
  positional_dropout_rate: 0.3
model_conf:
  share_decoder_input_output_embed: true
  share_encoder_decoder_input_embed: true  # false for separate vocabularies
  lsm_weight: 0.1
  length_normalized_loss: true

batch_type: length
batch_bins: 8192  # tokens of both sides
max_epoch: 60
best_model_criterion: [[valid, acc, max]]
keep_nbest_models: 5
optim: adamw
optim_conf: {lr: 0.0007, betas: [0.9, 0.98], weight_decay: 0.0001}
grad_clip: 1.0
scheduler: warmuplr
scheduler_conf: {warmup_steps: 4000}
use_amp: true
num_workers: 2
