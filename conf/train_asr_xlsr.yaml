# ON-TRAC's recogniser: XLSR-53 with CTC (task: asr, with src_token_type: char). All but the
# checkpoint is ours.
frontend: pretrained
frontend_conf: {checkpoint: facebook/wav2vec2-large-xlsr-53}
specaug: specaug  # on the convolutions' output
specaug_conf:
  apply_time_warp: false
  freq_mask_width_range: [0, 64]
  num_freq_mask: 1
  time_mask_width_ratio_range: [0, 0.05]
  num_time_mask: 5

encoder: pretrained
model_conf: {ctc_weight: 1.0}
module_lr: {encoder.pretrained: 0.00005}
freeze_steps: {encoder.pretrained: 4000}
accum_grad: 4

batch_type: length
batch_bins: 2000000
max_epoch: 20
best_model_criterion: [[valid, loss, min]]
keep_nbest_models: 3
optim: adam
optim_conf: {lr: 0.0005, betas: [0.9, 0.98]}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 4000}
use_amp: true
num_workers: 4
