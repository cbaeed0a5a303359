# ON-TRAC's pipelines: a Transformer on frozen, cached features. With `pretrained: NAME` in
# recipe.yaml they come from a further pre-trained model (W2V-FT) or a recogniser (W2V-ASR).
# The poster gives no sizes.
frontend: pretrained
frontend_conf: {checkpoint: facebook/wav2vec2-large-xlsr-53}  # num_layers picks a lower layer

encoder: transformer
encoder_conf: {output_size: 256, attention_heads: 4, linear_units: 2048, num_blocks: 6, input_layer: linear}
decoder: transformer
decoder_conf: {attention_heads: 4, linear_units: 2048, num_blocks: 3}
model_conf: {lsm_weight: 0.1}

batch_type: length
batch_bins: 4000000
max_epoch: 100
best_model_criterion: [[valid, acc, max]]
keep_nbest_models: 10
optim: adam
optim_conf: {lr: 0.001, betas: [0.9, 0.98]}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 4000}
use_amp: true
num_workers: 4
