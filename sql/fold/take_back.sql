-- Deletes the features of the events from `$first_seq` on.
delete from features.histories
where seq >= $first_seq;

delete from features.timeline
where seq >= $first_seq;

delete from features.debuts
where first_seq >= $first_seq;
