-- One row that changes when the terms of an item that the retriever has not learned do, and so its vector.
with unlearned as (
    select item_key from features.items
    anti join model.items as known using (item_id)
)

select bit_xor(hash(item_key, term_code)) as digest from features.terms_of('unlearned', 'model.terms');
