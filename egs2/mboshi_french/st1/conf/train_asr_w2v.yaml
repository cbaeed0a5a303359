# A character CTC recogniser on six layers of wav2vec 2.0, for two passes on a CPU.
frontend: pretrained
frontend_conf: {checkpoint: facebook/wav2vec2-base-960h, num_layers: 6, cache: true}
specaug: specaug  # on the convolutions' output
specaug_conf:
  {apply_time_warp: false, apply_freq_mask: false, time_mask_width_range: [0, 8], num_time_mask: 2}

encoder: pretrained
model_conf: {ctc_weight: 1.0}
module_lr: {encoder.pretrained: 0.0002}
freeze_steps: {encoder.pretrained: 100}
freeze_param: [encoder.pretrained.projection, encoder.pretrained.encoder.pos_conv_embed]  # for speed
num_iters_per_epoch: 400  # half a pass

batch_type: length
batch_bins: 270000
max_epoch: 4
keep_nbest_models: 1
best_model_criterion: [[valid, loss, min]]
optim: adamw
optim_conf: {lr: 0.002, betas: [0.9, 0.98], weight_decay: 0.1}
scheduler: tristagelr
scheduler_conf:
  {max_steps: 1600, warmup_ratio: 0.08, hold_ratio: 0.52, decay_ratio: 0.4, final_lr_scale: 0.05}
use_amp: true
num_workers: 0
