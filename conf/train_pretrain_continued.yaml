# Further pre-training of XLSR-53 on speech of the target language (task: pretrain).
frontend_conf: {checkpoint: facebook/wav2vec2-large-xlsr-53}
model_conf: {gumbel_temperature: [0.5, 0.5, 1.0], feature_grad_mult: 1.0, feature_penalty: 0.0}

batch_type: length
batch_bins: 2400000
accum_grad: 16
num_iters_per_epoch: 16000
max_epoch: 20
keep_nbest_models: 1
optim: adamw
optim_conf: {lr: 0.00005, betas: [0.9, 0.98], eps: 1e-6, weight_decay: 0.01}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 2000}
use_amp: true
num_workers: 4
