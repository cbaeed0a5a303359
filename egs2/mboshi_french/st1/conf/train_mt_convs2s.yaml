# ON-TRAC's ConvS2S, sized for 4,500 sentence pairs and a CPU.
frontend_conf: {embed_dim: 128}
encoder: convs2s
encoder_conf: {layers: [[15, 64, 3]], dropout_rate: 0.1}
decoder: convs2s
decoder_conf: {layers: [[15, 64, 3]], dropout_rate: 0.1}
model_conf: {share_decoder_input_output_embed: true, lsm_weight: 0.1, length_normalized_loss: true}

batch_type: length
batch_bins: 1200  # tokens of both sides
max_epoch: 20
keep_nbest_models: 5
best_model_criterion: [[valid, acc, max]]
optim: adamw
optim_conf: {lr: 0.003, betas: [0.9, 0.98], weight_decay: 0.1}
grad_clip: 1.0
scheduler: tristagelr
scheduler_conf:
  {max_steps: 1800, warmup_ratio: 0.06, hold_ratio: 0.54, decay_ratio: 0.4, final_lr_scale: 0.05}
use_amp: true
num_workers: 0
