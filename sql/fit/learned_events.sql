-- One row per learnable event, saying if it was history or label window for the ranker's lists.
select user_id, item_id, rating, occurred_at, if(in_window, 'window', 'history') as part
from fit.learnable;
