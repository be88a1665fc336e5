-- The items that the request pins to a place.
select members.request, catalogue.item_key, -preferences.place as score
from run.catalogue
inner join batch.preferences using (item_id)
inner join batch.members using (rule_set);
