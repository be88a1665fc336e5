-- One row per type of the stored events: how many there are, their worth, whether they can be liked, and
-- whether the type's name is that of a purchase.
create table if not exists raw.event_types (
    event_type varchar, events bigint, worth float, liked boolean, is_purchase boolean
);
