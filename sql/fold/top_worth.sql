-- One row: the highest worth of a liked event after `$last_position`.
select max(worth) as top_worth from raw.judged_events
where position > $last_position and liked;
