-- The rows of run.hidden, if requests see only the splits up to `$last_split`.
select seq from features.events
where split_order > $last_split and worth != 0;
