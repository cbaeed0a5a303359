# ON-TRAC's second contrastive MT model. The depth is the poster's; the rest is ours.
frontend_conf: {embed_dim: 512}
encoder: convs2s
encoder_conf: {layers: [[15, 512, 3]], dropout_rate: 0.2}  # runs of [count, channels, kernel width]
decoder: convs2s
decoder_conf: {layers: [[15, 512, 3]], dropout_rate: 0.2}
model_conf: {share_decoder_input_output_embed: true, lsm_weight: 0.1, length_normalized_loss: true}

batch_type: length
batch_bins: 8192  # tokens of both sides
max_epoch: 60
best_model_criterion: [[valid, acc, max]]
keep_nbest_models: 5
optim: adamw
optim_conf: {lr: 0.0005, betas: [0.9, 0.98], weight_decay: 0.0001}
grad_clip: 1.0
scheduler: warmuplr
scheduler_conf: {warmup_steps: 4000}
use_amp: true
num_workers: 2
