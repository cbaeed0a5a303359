# An LSTM language model of the transcripts.
lm: seq_rnn
lm_conf: {unit: 64, nlayers: 1}
batch_type: sorted
batch_size: 32
max_epoch: 8
keep_nbest_models: 2
optim: adam
optim_conf: {lr: 0.01}
num_workers: 0
