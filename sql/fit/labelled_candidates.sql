-- One row per candidate of the batch, in order, with its label.
select
    candidates.request,
    candidates.user_key,
    candidates.item_key,
    coalesce(labels.gain, 0) as gain,
    labels.was_liked,
    case
        when labels.low then 'window_low_rating'
        when labels.gain > 0 then 'window_positive'
        else 'window_unobserved'
    end as label,
    bool_or(labels.gain > 0) over (partition by candidates.request) as has_positive
from batch.candidates
left join fit.labels using (request, item_key)
order by candidates.candidate;
