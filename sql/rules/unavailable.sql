-- The items that some request of the batch may be shown, but that do not exist at this one's time.
select members.request, offered.item_key
from batch.members
inner join moment.offered using (pool)
where
    not offered.throughout
    and (
        members.shown_at not between offered.from_time and offered.until_time
        or members.last_seq < offered.from_seq
    );
