-- One row per training sample of the YouTube DNN.
select user_key, item_key, history_keys
from features.samples_of('fit.events', $history_size)
order by seq;
