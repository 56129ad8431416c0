-- Doors need each face's outlines, which they were not sent before: a hub marks every face as changed.
CREATE TEMP TABLE resent AS SELECT person, (SELECT value + 1 FROM settings WHERE key = 'revision') AS revision
    FROM templates WHERE (SELECT value ->> '$' FROM settings WHERE key = 'role') = 'hub';
INSERT OR REPLACE INTO changes SELECT * FROM resent;
INSERT OR REPLACE INTO face_changes SELECT * FROM resent;
UPDATE settings SET value = value + 1 WHERE key = 'revision' AND EXISTS (SELECT 1 FROM resent);
DROP TABLE resent;
