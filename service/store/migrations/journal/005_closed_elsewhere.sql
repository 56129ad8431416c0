-- What each kiosk had closed of someone's hours before it joined. Kept apart from the events, which are pruned.
CREATE TABLE closed_elsewhere (
    person TEXT NOT NULL,
    terminal TEXT NOT NULL,
    hours TEXT NOT NULL,  -- as JSON
    PRIMARY KEY (person, terminal)
) WITHOUT ROWID;
CREATE TRIGGER closed_elsewhere_from_event AFTER INSERT ON events WHEN new.type = 'admin' AND new.person IS NOT NULL
AND json_extract(new.payload, '$.action') = 'closed_before_joining'
BEGIN
    INSERT INTO closed_elsewhere VALUES (new.person, new.terminal, json_extract(new.payload, '$.detail'))
    ON CONFLICT DO UPDATE SET hours = excluded.hours;
END;
