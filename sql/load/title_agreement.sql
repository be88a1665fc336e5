-- One row: how often an item's further users give its commonest title. Null if no item has two users.
with titles as (
    select item_text, title_text, count(distinct user_text) as users
    from incoming.judged
    where outcome = 'kept' and title_text is not null and not coalesce(quantity <= 0, false)
    group by all
),

items as (
    select max(users) - 1 as agreeing, sum(users) - 1 as further from titles
    group by item_text
)

select sum(agreeing) / nullif(sum(further), 0) as agreement from items;
