# W2V-6+ST, ON-TRAC's primary low-resource system. The sizes are the poster's. The checkpoint, the
# two rates and the batches follow its first author's recipe. The freezing is ours.
frontend: pretrained
frontend_conf: {checkpoint: LIA-AvignonUniversity/IWSLT2022-tamasheq-only, num_layers: 6}

encoder: pretrained
encoder_conf: {output_size: 256}
decoder: transformer
decoder_conf: {attention_heads: 4, linear_units: 1024, num_blocks: 3}
model_conf: {lsm_weight: 0.1}
module_lr: {encoder.pretrained: 0.00001}
freeze_steps: {encoder.pretrained: 1000}

batch_type: sorted
batch_size: 4
max_epoch: 100
best_model_criterion: [[valid, acc, max]]
keep_nbest_models: 5
optim: adam
optim_conf: {lr: 0.001}
scheduler: reducelronplateau
scheduler_conf: {factor: 0.5, patience: 2, threshold: 0.0025}
val_scheduler_criterion: [valid, loss]
use_amp: true
num_workers: 4
