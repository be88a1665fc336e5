-- Empties the stored log.
delete from raw.events;
delete from raw.logged_titles;
delete from raw.rejected_events;
delete from meta.sources;
delete from meta.attributes;
delete from meta.log;
