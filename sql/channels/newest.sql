-- Every offered item, the newest first and undated ones last. It shows new items and keeps lists full.
select
    requests.request,
    by_age.item_key,
    if(by_age.dated_at is null, -30, -features.log_seconds(by_age.dated_at, requests.as_of)) as score
from work.requests
inner join work.by_age on requests.excluded_items + $quota_of['newest'] >= by_age.place;
