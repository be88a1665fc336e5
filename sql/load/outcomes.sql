-- One row per outcome of the rows that were read.
select outcome, count(*) as row_count
from incoming.judged
group by outcome
order by outcome;
