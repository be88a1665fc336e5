-- Keeps a catalogue that a new log has no use for, so that it can be loaded again.
create or replace table raw.replaced_items as
select * from raw.items;
