# A Transformer language model.
lm: transformer
lm_conf: {pos_enc: sinusoidal, embed_unit: 128, att_unit: 256, head: 4, unit: 1024, layer: 6}
batch_type: length
batch_bins: 8000  # tokens
max_epoch: 30
keep_nbest_models: 5
optim: adam
optim_conf: {lr: 0.001}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 2000}
