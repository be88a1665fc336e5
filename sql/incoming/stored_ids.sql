-- One row per user or item of the log that is being appended to, with its number of events. A small
-- append cannot show which ids are ordinary.
create or replace table incoming.stored_ids (entity varchar, id varchar, events bigint);
