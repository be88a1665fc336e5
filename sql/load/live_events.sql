-- One row per live event that is valid, and one with its `row_place` and `reason` for each that is not.
select * from incoming.kept_of('incoming.judged')
union all by name
select row_place, reason from incoming.judged
where outcome = 'rejected';
