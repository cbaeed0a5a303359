# An LSTM language model of the transcripts.
lm: seq_rnn
lm_conf: {unit: 256, nlayers: 1, dropout_rate: 0.3}
batch_type: sorted
batch_size: 32
max_epoch: 20
keep_nbest_models: 5
optim: adamw
optim_conf: {lr: 0.003, weight_decay: 0.1}
num_workers: 0
