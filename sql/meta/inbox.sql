-- One row: the last entry of the inbox that this file holds.
create table if not exists meta.inbox as select 0::bigint as position;
