-- One row per candidate of the batch, in order, with its label.
select
    candidates.request,
    candidates.user_key,
    candidates.item_key,
    coalesce(labels.gain, 0) as gain,
    case
        when labels.gain > 0 then 'window_positive'
        when labels.low then 'window_low_rating'
        else 'window_unobserved'
    end as label,
    bool_or(labels.gain > 0) over (partition by candidates.request) as has_positive
from work.candidates
left join fit.labels using (request, item_key)
order by candidates.candidate;
