-- Records how the log is read.
delete from meta.log;
insert into meta.log by name select unnest($log);
