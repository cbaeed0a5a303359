# A very small wav2vec 2.0, from scratch: enough to watch the contrastive task being learnt.
frontend_conf:
  architecture:
    model_type: wav2vec2
    conv_dim: [64, 64, 64, 64, 64, 64, 64]
    feat_extract_norm: layer
    do_stable_layer_norm: true
    hidden_size: 128
    intermediate_size: 256
    num_attention_heads: 4
    num_hidden_layers: 2
    num_conv_pos_embeddings: 32
    num_codevectors_per_group: 80
    codevector_dim: 64
    proj_codevector_dim: 64
model_conf:
  {num_negatives: 20, mask_length: 5, gumbel_temperature: [2.0, 0.5, 0.999], feature_grad_mult: 1.0, feature_penalty: 0.0}
num_iters_per_epoch: 150

batch_type: length
batch_bins: 500000
max_epoch: 6
keep_nbest_models: 1
best_model_criterion: [[valid, loss, min]]
optim: adamw
optim_conf: {lr: 0.001, betas: [0.9, 0.98], weight_decay: 0.1}
scheduler: tristagelr
scheduler_conf:
  {max_steps: 900, warmup_ratio: 0.08, hold_ratio: 0.52, decay_ratio: 0.4, final_lr_scale: 0.05}
use_amp: true
num_workers: 0
