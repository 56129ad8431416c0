-- Every face has a place, in the order of enrolment. AUTOINCREMENT sees to it that none is used twice.
CREATE TABLE face_places (
    place INTEGER PRIMARY KEY AUTOINCREMENT,
    person TEXT NOT NULL UNIQUE REFERENCES templates ON DELETE CASCADE
);
INSERT INTO face_places (person) SELECT person FROM templates ORDER BY rowid;
CREATE TRIGGER new_faces_take_a_place AFTER INSERT ON templates BEGIN
    INSERT INTO face_places (person) VALUES (new.person);
END;
CREATE TRIGGER changed_faces_take_another AFTER UPDATE ON templates BEGIN
    DELETE FROM face_places WHERE person = old.person;
    INSERT INTO face_places (person) VALUES (new.person);
END;

-- A sealed copy of the embeddings in a run of 128 places, which loads faster than their rows.
CREATE TABLE face_packs (run INTEGER PRIMARY KEY, faces BLOB NOT NULL);
CREATE TRIGGER packs_go_with_any_of_their_faces AFTER DELETE ON face_places BEGIN
    DELETE FROM face_packs WHERE run = old.place / 128;
END;
