# ON-TRAC's first contrastive MT model. The depth is the poster's; the rest is ours.
frontend_conf: {embed_dim: 512}
encoder: bilstm
encoder_conf: {num_layers: 4, dropout_rate: 0.3}
decoder: lstm
decoder_conf: {num_layers: 4, dropout_rate: 0.3}
model_conf: {share_decoder_input_output_embed: true, lsm_weight: 0.1, length_normalized_loss: true}

batch_type: length
batch_bins: 8192  # tokens of both sides
max_epoch: 60
best_model_criterion: [[valid, acc, max]]
keep_nbest_models: 5
optim: adamw
optim_conf: {lr: 0.001, betas: [0.9, 0.98], weight_decay: 0.0001}
grad_clip: 1.0
scheduler: warmuplr
scheduler_conf: {warmup_steps: 4000}
use_amp: true
num_workers: 2
