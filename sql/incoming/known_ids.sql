-- One row per user or item that has events in the log that is being appended to.
create or replace table incoming.known_ids (entity varchar, id varchar);
