# A toy Transformer for text.
frontend_conf: {embed_dim: 64, positional_dropout_rate: 0.0}
encoder: transformer
encoder_conf: {output_size: 64, linear_units: 128, num_blocks: 1, dropout_rate: 0.0}
decoder: transformer
decoder_conf: {linear_units: 128, num_blocks: 2, dropout_rate: 0.0, positional_dropout_rate: 0.0}
model_conf: {lsm_weight: 0.1}

batch_type: sorted
batch_size: 32
max_epoch: 10
keep_nbest_models: 2
optim: adam
optim_conf: {lr: 0.004, betas: [0.9, 0.98]}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 100}
num_workers: 0
