-- One row per request and item that is to be scored even if no channel proposes it, such as a test item.
create or replace table batch.probes (request integer, item_key integer);
