-- The worth of an event type that has a usual name, whatever its case and spacing, or else null.
create or replace macro raw.usual_worth(event_type) as (
    list_filter(
        [
            (1, 'purchase[ds]?|buys?|bought|order(s|ed)?|transactions?|sales?|sold|paid|(ali)?pay'),
            (1, '(order|purchase|checkout|payment)(completed?|placed)|(completed?|placed?)(order|purchase)'),
            (0.8, 'like[ds]?|love[ds]?|thumbs?up|upvote[ds]?'),
            (0.7, '(begin|start(ed)?|initiated?)?checkouts?|checkout(started|step(viewed|completed))'),
            (0.7, 'add(payment|shipping)info|paymentinfo(entered|submitted)'),
            (0.5, '(add(s|ed)?(to)?)?(cart|basket|bag)s?|(cart|basket)add(s|ed)?|added|carted|atc'),
            (0.5, 'viewcart|cartviewed'),
            (0.3, '(add(s|ed)?(to)?)?(wish(list)?|fav(ou?rite)?)(s|e?d)?|wishlistadd(ed)?'),
            (0.3, 'save[ds]?(forlater)?|bookmark(s|ed)?|collect(ed)?'),
            (0.1, '(detail)?(page)?view(s|ed)?(page|details?)?|details?|i?pv|click(s|ed)?|select'),
            (0, 'impressions?|shown|viewlist|listview(ed)?'),
            (-0.1, 'removed?(from)?(cart|basket|bag|wishlist|fav(ou?rite)?s?)|(cart|basket)removed?|removed'),
            (-0.1, 'unliked?|unfav(ou?rited?)?'),
            (-1, '(order|purchase)?(return(s|ed)?|refund(s|ed)?|cancel(s|l?ed|l?ations?)?)(order)?'),
            (-1, 'chargebacks?|dislike[ds]?|thumbs?down|downvote[ds]?|notinterested')
        ],
        -- Words for the item say nothing, so `Product Viewed` and `view_item` are `viewed` and `view`.
        lambda usual: regexp_full_match(
            regexp_replace(lower(event_type), '[^\pL\pN]|(product|item|content)s?', '', 'g'), usual[2]
        )
    )[1][1]::float
);
