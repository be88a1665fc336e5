-- One row per user and side of the label window where the user has far more events than most, with the share
-- of them that the retriever learns to predict. That keeps one user from filling its training or validation.
with sizes as (
    select user_key, in_window, count(*) as events
    from fit.learnable
    where is_first_contact or $repeats
    group by user_key, in_window
)

select user_key, in_window, 4 * quantile_disc(events, 0.9) over (partition by in_window) / events as share
from sizes
qualify share < 1;
