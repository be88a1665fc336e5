-- One row per request, item that it must not be shown, and rule that says so. It unites the files of
-- sql/rules that the batch uses, and `part` numbers them.
create or replace table batch.excluded (request integer, item_key integer, part integer);
