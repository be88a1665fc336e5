-- One row per user or item whose fields are being turned into codes.
create or replace table run.keys (entity_key integer);
