-- A pattern for the words with which a spreadsheet labels a row of totals.
create or replace macro incoming.total_words() as (
    '(?i:((grand|sub|overall)[ -]?)?totals?|total général|totaal|totale|sum|summe|suma|gesamt\w*'
    || '|итого|合计|总计|合計)'
);
