-- One row per request and pool from which a boost or a quota lets `quota` more items in.
select distinct members.request, preferences.pool, 50 as quota
from batch.members
inner join batch.preferences using (rule_set)
where
    members.quotas[list_position($channel_names, 'favoured')] > 0
    and (preferences.factor > 1 or preferences.share > 0);
