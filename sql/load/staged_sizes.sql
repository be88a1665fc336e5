-- One row: the staged events and invalid rows, under the names of their outcomes.
select
    (select count(*) from incoming.events) as kept,
    (select count(*) from incoming.rejected) as rejected;
