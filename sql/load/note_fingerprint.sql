-- Notes the fingerprint that format version 1 gave to the events and their splits.
insert into meta.fingerprints
select
    hex(bit_xor(md5_number_lower(concat_ws(',', seq, user_id, item_id, rating, liked, split_order))))
        as earlier,
    (select summary.fingerprint from features.summary) as fingerprint
from features.events;
