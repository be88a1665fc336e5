-- One row per event that no request may see, whatever its cursor. There are none unless splits are held out.
create or replace table run.hidden (seq integer);
