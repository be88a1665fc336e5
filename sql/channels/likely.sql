-- How soon the user is likely to take each given item: its chance of being their next, times their pace.
-- Unlike a ranker's scores, these compare across users.
select request, matches.item_key, matches.score * paces.pace as score
from batch.matches
inner join batch.paces using (request)
where matches.channel_index = $part;
