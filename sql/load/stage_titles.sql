-- Keeps each item's earliest title in the log, so that later events never change it.
insert into incoming.titles
select
    item_text,
    min_by(left(title_text, 1000), row(occurred_at, title_text)) as title,
    min(occurred_at) as titled_at
from incoming.judged
where outcome = 'kept' and title_text is not null
group by item_text;
