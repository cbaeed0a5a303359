# wav2vec 2.0 base, from scratch (task: pretrain): the architecture's defaults are that model's.
frontend_conf:
  architecture: {model_type: wav2vec2}
model_conf: {mask_prob: 0.65, mask_length: 10, num_negatives: 100, gumbel_temperature: [2.0, 0.5, 0.9999997]}

batch_type: length
batch_bins: 5600000  # samples; with accum_grad, 1.6 hours an update
accum_grad: 16
num_iters_per_epoch: 16000
max_epoch: 200
keep_nbest_models: 1
optim: adamw
optim_conf: {lr: 0.0005, betas: [0.9, 0.98], eps: 1e-6, weight_decay: 0.01}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 16000}
use_amp: true
num_workers: 4
