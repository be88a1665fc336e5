-- One row per item of `run.described` and term that it has.
select distinct item_key, term_code from features.terms_of('run.described', 'model.terms')
order by item_key, term_code;
