# W2V-N+ST, for two passes on a CPU.
frontend: pretrained
frontend_conf: {checkpoint: facebook/wav2vec2-base-960h, num_layers: 2, cache: true}

encoder: pretrained
encoder_conf: {output_size: 256}
decoder: transformer
decoder_conf: {attention_heads: 4, linear_units: 512, num_blocks: 3}
model_conf: {lsm_weight: 0.1}
module_lr: {encoder.pretrained: 0.0001}
freeze_steps: {encoder.pretrained: 400}
freeze_param: [encoder.pretrained.projection, encoder.pretrained.encoder.pos_conv_embed]  # for speed

batch_type: length
batch_bins: 500000
max_epoch: 2
keep_nbest_models: 1
best_model_criterion: [[valid, acc, max]]
optim: adamw
optim_conf: {lr: 0.001, betas: [0.9, 0.98], weight_decay: 0.1}
scheduler: tristagelr
scheduler_conf:
  {max_steps: 880, warmup_ratio: 0.08, hold_ratio: 0.52, decay_ratio: 0.4, final_lr_scale: 0.05}
use_amp: true
num_workers: 0
