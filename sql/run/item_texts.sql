-- One row per item of `run.described` that has text, with its beginning, which is the title.
select item_key, left(text, 200) as text from features.item_contents
semi join run.described using (item_key)
order by item_key;
