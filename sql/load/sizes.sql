-- One row: the rows of the stored log.
select
    (select count(*) from raw.events) as events,
    (select count(*) from raw.items) as items,
    (select count(*) from raw.users) as users;
